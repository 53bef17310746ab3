package dev.faro.shuffle.storage;

import dev.faro.memory.RefCount;

/**
 * Segments of one map, in order of partition and back to back in one medium. It never changes. It
 * is born with one holder, and frees its medium when the last one lets go. Any thread may call.
 */
public final class Run {
  public final Medium medium;
  private final int[] partitions;

  /** One more than there are segments: the last is the run's length. */
  private final int[] offsets;

  private final RefCount holders = new RefCount();

  Run(Medium medium, int[] partitions, int[] offsets) {
    this.medium = medium;
    this.partitions = partitions;
    this.offsets = offsets;
  }

  public int segments() {
    return partitions.length;
  }

  /** Past the last segment, this is {@link Integer#MAX_VALUE}. */
  public int partition(int segment) {
    return segment < partitions.length ? partitions[segment] : Integer.MAX_VALUE;
  }

  int offset(int segment) {
    return offsets[segment];
  }

  public int length(int segment) {
    return offsets[segment + 1] - offsets[segment];
  }

  public int length() {
    return offsets[partitions.length];
  }

  /** The first segment of this partition or of a later one. */
  int firstSegmentFrom(int partition) {
    // Most runs have exactly one segment for each partition, and a search would miss the cache.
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
    return holders.isShared();
  }

  void release() {
    if (holders.release()) {
      medium.close();
    }
  }
}
