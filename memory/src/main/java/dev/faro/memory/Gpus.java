package dev.faro.memory;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Opens the one GPU that this JVM uses. Thread-safe. */
public final class Gpus {
  private static @Nullable CudaDriver opened;

  private Gpus() {}

  /** After the first success every call returns the same GPU, whatever its arguments. */
  public static CudaDriver open(int ordinal, Path... scratchRoots) throws MemoryException {
    return openOnce(hardware -> hardware.openGpu(ordinal, scratchRoots));
  }

  /**
   * Like {@link #open}, for a UUID as {@code nvidia-smi -L} prints it, of a GPU or MIG instance.
   */
  public static CudaDriver openByUuid(String uuid, Path... scratchRoots) throws MemoryException {
    return openOnce(
        hardware ->
            hardware.openGpu(ordinalOf(uuid, hardware.gpuUuids(scratchRoots)), scratchRoots));
  }

  static int ordinalOf(String uuid, List<String> visible) throws MemoryException {
    // CUDA shows a process only one MIG instance, and may name it after the GPU that holds it.
    if (uuid.startsWith("MIG-") && visible.size() == 1) {
      return 0;
    }
    for (int ordinal = 0; ordinal < visible.size(); ordinal++) {
      if (visible.get(ordinal).equalsIgnoreCase(uuid)) {
        return ordinal;
      }
    }
    throw new MemoryException("Spark names it %s, but CUDA shows only %s".formatted(uuid, visible));
  }

  private interface Opener {
    CudaDriver open(HardwareProvider hardware) throws MemoryException;
  }

  private static synchronized CudaDriver openOnce(Opener opener) throws MemoryException {
    if (opened == null) {
      try {
        opened = opener.open(HardwareProvider.load());
      } catch (LinkageError e) {
        String cause = "the JCuda on the class path does not fit (" + e + ")";
        throw new MemoryException(
            new Problem(cause, "put Faro's jar before any other that holds JCuda"), e);
      }
    }
    return opened;
  }
}
