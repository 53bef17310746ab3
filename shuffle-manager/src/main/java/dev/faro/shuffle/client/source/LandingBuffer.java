package dev.faro.shuffle.client.source;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Pool;
import dev.faro.memory.Target;
import dev.faro.transport.TransferResult.Get;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Registered GPU memory that gets write to in place of a fetch's own targets. */
record LandingBuffer(Extent extent) implements AutoCloseable {
  /** Up to this mean size, copying a block costs less than registering its memory. */
  private static final long SMALL_BLOCK_BYTES = 1 << 20;

  /** Returns null if the pool has no room. */
  static @Nullable LandingBuffer tryAllocate(Pool pool, long bytes) {
    Extent extent = pool.tryAllocate(bytes);
    return extent == null ? null : new LandingBuffer(extent);
  }

  /** Returns a buffer if the targets are small and an RDMA card would have to register each. */
  static @Nullable LandingBuffer forSmallUnregistered(Pool pool, List<Target> targets) {
    long bytes = targets.stream().mapToLong(Target::length).sum();
    long unregistered = targets.stream().filter(target -> target.slab() == null).count();
    return bytes > 0 && bytes <= unregistered * SMALL_BLOCK_BYTES ? tryAllocate(pool, bytes) : null;
  }

  /** Copies what the gets wrote here to the same offsets of the targets, joining adjacent gets. */
  void copyTo(List<Target> targets, List<Get> gets) throws MemoryException {
    long start = 0;
    for (int i = 0; i < gets.size(); i++) {
      long end = gets.get(i).offset() + gets.get(i).length();
      if (!gets.get(i).onDevice()) {
        start = end;
      } else if (i + 1 == gets.size() || !gets.get(i + 1).onDevice()) {
        copyRange(targets, start, end);
      }
    }
  }

  private void copyRange(List<Target> targets, long start, long end) throws MemoryException {
    long targetStart = 0;
    for (Target target : targets) {
      long from = Math.max(start, targetStart);
      long to = Math.min(end, targetStart + target.length());
      if (from < to) {
        extent.read(from, target.address() + from - targetStart, to - from);
      }
      targetStart += target.length();
    }
  }

  @Override
  public void close() {
    extent.close();
  }
}
