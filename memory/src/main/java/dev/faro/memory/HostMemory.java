package dev.faro.memory;

import com.sun.jna.Function;
import com.sun.jna.Platform;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Pageable off-heap memory, on huge pages where the kernel supports them. */
public final class HostMemory implements MemoryBackend {
  private static final long HUGE_PAGE_BYTES = 2 << 20;
  private static final long LARGEST_PAGE_BYTES = 64 << 10;
  private static final int MADV_DONTNEED = 4;
  private static final int MADV_HUGEPAGE = 14;

  private final Map<Long, Allocation> allocations = new ConcurrentHashMap<>();
  private volatile boolean canAdvise = true;

  private record Allocation(long unalignedAddress, long bytes) {}

  @Override
  public MemoryKind kind() {
    return MemoryKind.HOST;
  }

  @Override
  public long allocate(long bytes) throws MemoryException {
    long unaligned = RawMemory.allocate(bytes + HUGE_PAGE_BYTES);
    long address = (unaligned + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
    allocations.put(address, new Allocation(unaligned, bytes));
    // With huge pages a new slab takes one page fault per 2 MiB, not one per 4 KiB.
    advise(address, bytes, MADV_HUGEPAGE);
    return address;
  }

  private void advise(long address, long bytes, int advice) {
    try {
      if (canAdvise && Platform.isLinux()) {
        Jna.start(List.of());
        Function.getFunction("c", "madvise").invokeInt(new Object[] {address, bytes, advice});
      }
    } catch (IOException | LinkageError jnaCannotLoad) {
      canAdvise = false;
    }
  }

  @Override
  public void free(long address) {
    Allocation allocation = allocations.remove(address);
    if (allocation == null) {
      throw new IllegalArgumentException("Not a live allocation: " + Long.toHexString(address));
    }
    // The C library would keep the pages of a block of under 32 MiB resident, for its own reuse.
    advise(address, allocation.bytes & -LARGEST_PAGE_BYTES, MADV_DONTNEED);
    RawMemory.free(allocation.unalignedAddress);
  }

  @Override
  public void write(long hostAddress, long address, long bytes) {
    RawMemory.copy(hostAddress, address, bytes);
  }

  @Override
  public void read(long address, long hostAddress, long bytes) {
    RawMemory.copy(address, hostAddress, bytes);
  }
}
