package dev.faro.it.harness;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.HardwareProvider;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Provides a {@link TestGpu}, which wraps the real GPU if the machine has one.
 *
 * <p>Its service file is in a directory of its own, {@link TestGpu#classPathEntry}, so that only
 * the JVMs that have that entry use it. Many executors have the tests' classes in a class loader
 * that cannot see Faro's, and could not load this class.
 */
public final class TestHardware implements HardwareProvider {
  /** The ordinal that Faro asked for. Whatever it is, the machine's first GPU is opened. */
  public static volatile int askedOrdinal = -1;

  private final boolean hasRealGpu = Files.exists(Path.of("/dev/nvidiactl"));

  @Override
  public CudaDriver openGpu(int ordinal, Path... scratchRoots) throws MemoryException {
    askedOrdinal = ordinal;
    return new TestGpu(hasRealGpu ? HardwareProvider.super.openGpu(0, scratchRoots) : null);
  }

  @Override
  public List<String> gpuUuids(Path... scratchRoots) {
    return List.of("GPU-a", "GPU-b", "GPU-c", "GPU-d");
  }

  @Override
  public MemoryKind ucxKind(MemoryKind kind) {
    return hasRealGpu ? kind : MemoryKind.HOST;
  }

  @Override
  public List<String> ucxGpuModules() {
    return hasRealGpu ? HardwareProvider.super.ucxGpuModules() : List.of();
  }
}
