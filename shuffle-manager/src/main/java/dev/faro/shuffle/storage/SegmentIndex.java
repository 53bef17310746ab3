package dev.faro.shuffle.storage;

import java.util.Arrays;

/**
 * Lists the segments of one {@link StoredBuffer}, which lie back to back in order of partition. It
 * is immutable.
 */
final class SegmentIndex {
  private final int[] partitions;

  /** Where each segment starts, and then the buffer's length. */
  private final int[] offsets;

  SegmentIndex(int[] partitions, int[] offsets) {
    this.partitions = partitions;
    this.offsets = offsets;
  }

  int count() {
    return partitions.length;
  }

  /** Past the last segment, this is {@link Integer#MAX_VALUE}. */
  int partition(int segment) {
    return segment < partitions.length ? partitions[segment] : Integer.MAX_VALUE;
  }

  int offset(int segment) {
    return offsets[segment];
  }

  int length(int segment) {
    return offsets[segment + 1] - offsets[segment];
  }

  /** Returns the segment that starts at this offset. */
  int startingAt(long offset) {
    return Arrays.binarySearch(offsets, (int) offset);
  }

  /** Returns the first segment of this partition or of a later one. */
  int firstFrom(int partition) {
    // Most buffers have exactly one segment for each partition, and a search would miss the cache.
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
}
