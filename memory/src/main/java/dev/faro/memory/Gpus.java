package dev.faro.memory;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Opens the one GPU that this JVM uses. Thread-safe. */
public final class Gpus {
  private static @Nullable CudaDriver opened;

  private Gpus() {}

  /** After the first success every call returns the same GPU, whatever its arguments. */
  public static synchronized CudaDriver open(int ordinal, Path... scratchRoots)
      throws MemoryException {
    if (opened == null) {

      try {
        opened = HardwareProvider.load().openGpu(ordinal, scratchRoots);
      } catch (LinkageError e) {
        String cause = "the JCuda on the class path does not fit (" + e + ")";
        throw new MemoryException(
            new Problem(cause, "put Faro's jar before any other that holds JCuda"), e);
      }
    }
    return opened;
  }
}
