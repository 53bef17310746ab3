package dev.faro.memory;

/** Plain device memory, or managed memory, of one GPU. */
public final class GpuMemory implements MemoryBackend {
  private final CudaDriver driver;
  private final MemoryKind kind;

  public GpuMemory(CudaDriver driver, MemoryKind kind) {
    if (kind == MemoryKind.HOST) {
      throw new IllegalArgumentException("The kind must be DEVICE or MANAGED");
    }
    this.driver = driver;
    this.kind = kind;
  }

  @Override
  public MemoryKind kind() {
    return kind;
  }

  @Override
  public long allocate(long bytes) throws MemoryException {
    if (kind == MemoryKind.DEVICE) {
      return driver.allocateDevice(bytes);
    }
    // The driver grants more managed memory than the GPU has, which can hang the GPU.
    long free = driver.freeBytes();
    if (bytes > free) {
      throw new MemoryException(
          driver.describe() + " has " + free + " bytes free, and " + bytes + " are needed");
    }
    return driver.allocateManaged(bytes);
  }

  @Override
  public void free(long address) {
    try {
      driver.free(address);
    } catch (MemoryException contextIsGone) {
      // Freeing fails only if the context is gone, which has freed its memory already.
    }
  }

  @Override
  public void write(long hostAddress, long address, long bytes) throws MemoryException {
    driver.copy(hostAddress, address, bytes);
  }

  @Override
  public void read(long address, long hostAddress, long bytes) throws MemoryException {
    driver.copy(address, hostAddress, bytes);
  }

  @Override
  public void inContext(Call call) throws MemoryException {
    driver.inContext(call);
  }
}
