package dev.faro.memory;

import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;

/**
 * Supplies the GPU, and tells UCX how to reach GPU and NIC memory. The default methods describe
 * real hardware; a {@link ServiceLoader} provider can replace it.
 */
public interface HardwareProvider {
  /** Returns the first provider that Faro's own class loader finds, or else the real hardware. */
  static HardwareProvider load() {
    return ServiceLoader.load(HardwareProvider.class, HardwareProvider.class.getClassLoader())
        .findFirst()
        .orElseGet(() -> new HardwareProvider() {});
  }

  default CudaDriver openGpu(int ordinal, Path... scratchRoots) throws MemoryException {
    return JCudaGpu.open(ordinal, scratchRoots);
  }

  /** Returns the UUIDs of the GPUs that CUDA shows, by ordinal. */
  default List<String> gpuUuids(Path... scratchRoots) throws MemoryException {
    return JCudaGpu.uuids(scratchRoots);
  }

  /** Returns the kind as which UCX registers and transfers allocations of this kind. */
  default MemoryKind ucxKind(MemoryKind kind) {
    return kind;
  }

  /** Returns the modules that UCX needs for GPU memory. Their names prefix their transports'. */
  default List<String> ucxGpuModules() {
    return List.of("cuda");
  }

  /** Returns the {@code ucs_memory_type_t} of NIC memory, which UCX has from 1.16 on. */
  default int ucxNicMemoryType() {
    return 5;
  }

  /** Returns whether a get can read NIC memory, given whether the get uses RDMA. */
  default boolean reachesNicMemory(boolean overRdma) {
    return overRdma;
  }
}
