package dev.faro.shuffle.run;

import dev.faro.memory.Holders;
import dev.faro.shuffle.tier.Medium;

/**
 * Spans of one map, in order of partition and back to back in one medium. It never changes. It is
 * born with one holder, and frees its medium when the last one lets go. Any thread may call.
 */
public final class Run {
  public final Medium medium;
  private final int[] partitions;

  /** One more than there are spans: the last is the run's length. */
  private final int[] offsets;

  private final Holders holders = new Holders();

  Run(Medium medium, int[] partitions, int[] offsets) {
    this.medium = medium;
    this.partitions = partitions;
    this.offsets = offsets;
  }

  public int spans() {
    return partitions.length;
  }

  /** Past the last span, this is {@link Integer#MAX_VALUE}. */
  public int partition(int span) {
    return span < partitions.length ? partitions[span] : Integer.MAX_VALUE;
  }

  int offset(int span) {
    return offsets[span];
  }

  public int length(int span) {
    return offsets[span + 1] - offsets[span];
  }

  public int length() {
    return offsets[partitions.length];
  }

  /** The first span of this partition or of a later one. */
  int firstSpanFrom(int partition) {
    // Most runs have exactly one span for each partition, and a search would miss the cache.
    int guess = partition - partitions[0];
    if (guess <= 0) {
      return 0;
    }
    if (partition(guess) == partition && partitions[guess - 1] < partition) {
      return guess;
    }
    int low = 0;
    int high = partitions.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (partitions[middle] < partition) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  void retain() {
    holders.retain();
  }

  boolean isShared() {
    return holders.areSeveral();
  }

  void release() {
    if (holders.release()) {
      medium.close();
    }
  }
}
