package dev.faro.memory;

import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The free ranges of a pool's slabs. Gaps never overlap, and adjacent gaps of one slab are merged.
 * Allocation is best fit, lowest address first, so that the same pages are reused. Not thread-safe.
 */
final class FreeList {
  record Gap(Slab slab, long address, long length) {}

  private final TreeMap<Long, Gap> byAddress = new TreeMap<>();
  private final TreeSet<Gap> bySize =
      new TreeSet<>(Comparator.comparingLong(Gap::length).thenComparingLong(Gap::address));

  /** Allocates from the smallest gap that is large enough, or returns null. */
  @Nullable Gap allocate(long bytes) {
    if (largestBytes() < bytes) {
      return null;
    }
    Gap gap = bySize.tailSet(new Gap(bySize.last().slab(), Long.MIN_VALUE, bytes)).first();
    remove(gap);
    if (gap.length > bytes) {
      insert(new Gap(gap.slab, gap.address + bytes, gap.length - bytes));
    }
    return new Gap(gap.slab, gap.address, bytes);
  }

  long largestBytes() {
    return bySize.isEmpty() ? 0 : bySize.last().length();
  }

  void add(Slab slab, long address, long length) {
    long start = address;
    long end = address + length;
    Map.Entry<Long, Gap> below = byAddress.lowerEntry(address);
    if (below != null
        && below.getValue().slab.equals(slab)
        && below.getKey() + below.getValue().length == address) {
      remove(below.getValue());
      start = below.getKey();
    }
    Gap above = byAddress.get(end);
    if (above != null && above.slab.equals(slab)) {
      remove(above);
      end += above.length;
    }
    insert(new Gap(slab, start, end - start));
  }

  private void insert(Gap gap) {
    byAddress.put(gap.address, gap);
    bySize.add(gap);
  }

  private void remove(Gap gap) {
    byAddress.remove(gap.address);
    bySize.remove(gap);
  }
}
