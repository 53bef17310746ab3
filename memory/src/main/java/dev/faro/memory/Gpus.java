package dev.faro.memory;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The one GPU of this JVM. Any thread may call. */
public final class Gpus {
  /** For tests on a machine without a GPU: names a class to use as the {@link CudaDriver}. */
  private static final String STAND_IN = "faro.internal.cudaDriver";

  private static @Nullable CudaDriver opened;

  private Gpus() {}

  /** After the first success every call returns the same GPU, whatever its arguments. */
  public static synchronized CudaDriver open(int ordinal, Path... scratchRoots)
      throws MemoryException {
    if (opened == null) {
      String standIn = System.getProperty(STAND_IN);
      try {
        opened = standIn == null ? JCudaGpu.open(ordinal, scratchRoots) : instantiate(standIn);
      } catch (LinkageError e) {
        throw new MemoryException(
            "the JCuda on the class path does not fit ("
                + e
                + "); put Faro's jar before any other that holds JCuda",
            e);
      }
    }
    return opened;
  }

  private static CudaDriver instantiate(String name) throws MemoryException {
    try {
      return Class.forName(name).asSubclass(CudaDriver.class).getConstructor().newInstance();
    } catch (ReflectiveOperationException e) {
      throw new MemoryException(STAND_IN + " names " + name + ", which does not load", e);
    }
  }
}
