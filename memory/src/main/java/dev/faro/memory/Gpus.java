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
  public static synchronized CudaDriver open(int ordinal, Path scratchRoot) throws MemoryException {
    if (opened == null) {
      String standIn = System.getProperty(STAND_IN);
      opened = standIn == null ? JCudaGpu.open(ordinal, scratchRoot) : instantiate(standIn);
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
