package dev.faro.memory;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A GPU of a given size, made of host memory, that records the kind of each allocation. It fills
 * new memory with a poison byte, and runs a thread's copies only when they are awaited.
 */
final class FakeGpu implements CudaDriver {
  private static final byte POISON = (byte) 0xA5;

  final Map<Long, MemoryKind> kinds = new HashMap<>();
  private final Map<Long, Long> sizes = new HashMap<>();
  private final ThreadLocal<List<Runnable>> queuedCopies = ThreadLocal.withInitial(ArrayList::new);
  private final long totalBytes;
  int requests;
  boolean contextIsCurrent;

  FakeGpu(long totalBytes) {
    this.totalBytes = totalBytes;
  }

  @Override
  public String describe() {
    return "the fake GPU";
  }

  @Override
  public long freeBytes() {
    return totalBytes - sizes.values().stream().mapToLong(Long::longValue).sum();
  }

  @Override
  public long allocateDevice(long bytes) throws MemoryException {
    requests++;
    if (bytes > freeBytes()) {
      throw new MemoryException("cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY");
    }
    return allocate(bytes, MemoryKind.DEVICE);
  }

  /** As the real driver does, this grants more than the GPU has. */
  @Override
  public long allocateManaged(long bytes) throws MemoryException {
    requests++;
    return allocate(bytes, MemoryKind.MANAGED);
  }

  private long allocate(long bytes, MemoryKind kind) throws MemoryException {
    long address = RawMemory.allocate(bytes);
    byte[] poison = new byte[Math.toIntExact(bytes)];
    Arrays.fill(poison, POISON);
    RawMemory.copy(poison, 0, address, poison.length);
    kinds.put(address, kind);
    sizes.put(address, bytes);
    return address;
  }

  @Override
  public void free(long address) {
    kinds.remove(address);
    sizes.remove(address);
    RawMemory.free(address);
  }

  @Override
  public void startCopy(long from, long to, long bytes) {
    queuedCopies.get().add(() -> RawMemory.copy(from, to, bytes));
  }

  @Override
  public void awaitCopies() {
    queuedCopies.get().forEach(Runnable::run);
    queuedCopies.get().clear();
  }

  @Override
  public void awaitStream(long stream) {}

  @Override
  public void awaitAll() {}

  @Override
  public void pin(long address, long bytes) throws MemoryException {
    if (bytes > totalBytes) {
      throw new MemoryException("cuMemHostRegister failed with CUDA_ERROR_OUT_OF_MEMORY");
    }
    kinds.put(address, MemoryKind.HOST);
  }

  @Override
  public boolean isGpuMemory(long address) {
    return sizes.containsKey(address);
  }

  @Override
  public void unpin(long address) {
    kinds.remove(address);
  }

  @Override
  public int version() {
    return 12060;
  }

  @Override
  public String pciAddress() {
    return "0000:00:00.0";
  }

  @Override
  public void inContext(MemoryBackend.Call call) throws MemoryException {
    contextIsCurrent = true;
    try {
      call.run();
    } finally {
      contextIsCurrent = false;
    }
  }
}
