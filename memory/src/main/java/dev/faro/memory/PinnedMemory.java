package dev.faro.memory;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Host memory that is page-locked for faster GPU copies, or pageable if locking fails. */
public final class PinnedMemory implements MemoryBackend {
  private final HostMemory host = new HostMemory();
  private final Set<Long> pinned = ConcurrentHashMap.newKeySet();
  private final CudaDriver driver;

  public PinnedMemory(CudaDriver driver) {
    this.driver = driver;
  }

  @Override
  public MemoryKind kind() {
    return MemoryKind.HOST;
  }

  @Override
  public long allocate(long bytes) throws MemoryException {
    long address = host.allocate(bytes);
    try {
      driver.pin(address, bytes);
      pinned.add(address);
    } catch (MemoryException staysPageable) {
      // The memory still works: the driver copies it through a buffer of its own.
    }
    return address;
  }

  @Override
  public void free(long address) {
    try {
      if (pinned.remove(address)) {
        driver.unpin(address);
      }
    } catch (MemoryException contextIsGone) {
      // Destroying the context has unlocked the pages already.
    }
    host.free(address);
  }

  @Override
  public void write(long hostAddress, long address, long bytes) {
    host.write(hostAddress, address, bytes);
  }

  @Override
  public void read(long address, long hostAddress, long bytes) {
    host.read(address, hostAddress, bytes);
  }
}
