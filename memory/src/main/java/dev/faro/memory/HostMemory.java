package dev.faro.memory;

import com.sun.jna.Function;
import com.sun.jna.Platform;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Pageable memory off the heap, on huge pages where the kernel offers them. */
public final class HostMemory implements MemoryBackend {
  private static final long HUGE_PAGE_BYTES = 2 << 20;
  private static final int MADV_HUGEPAGE = 14;

  private final Map<Long, Long> unalignedAddresses = new ConcurrentHashMap<>();
  private volatile boolean canAdvise = true;

  @Override
  public MemoryKind kind() {
    return MemoryKind.HOST;
  }

  @Override
  public long allocate(long bytes) throws MemoryException {
    long unaligned = RawMemory.allocate(bytes + HUGE_PAGE_BYTES);
    long address = (unaligned + HUGE_PAGE_BYTES - 1) & -HUGE_PAGE_BYTES;
    unalignedAddresses.put(address, unaligned);
    askForHugePages(address, bytes);
    return address;
  }

  /** A fresh slab then takes one page fault per 2 MiB, not one per 4 KiB. */
  private void askForHugePages(long address, long bytes) {
    try {
      if (canAdvise && Platform.isLinux()) {
        Jna.start(List.of());
        Function.getFunction("c", "madvise")
            .invokeInt(new Object[] {address, bytes, MADV_HUGEPAGE});
      }
    } catch (IOException | LinkageError jnaCannotLoad) {
      canAdvise = false;
    }
  }

  @Override
  public void free(long address) {
    Long unaligned = unalignedAddresses.remove(address);
    if (unaligned == null) {
      throw new IllegalArgumentException("Not a live allocation: " + Long.toHexString(address));
    }
    RawMemory.free(unaligned);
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
