package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchResponse;
import java.util.List;

/**
 * Learns from one reader's responses how far off the first estimates of its ranges are, so that
 * later requests fill their buffers. The driver lists compressed sizes, and the store may hold
 * anything from as much to many times more. Not thread-safe.
 */
final class SizeCorrection {
  /** A fetch that overflows may end within a block, which holds up the reader. */
  private static final double MARGIN = 1.1;

  private static final double MIN_FACTOR = 0.25;
  private static final double MAX_FACTOR = 8;

  private long estimatedBytes;
  private long fetchedBytes;
  private double factor = 1;

  /** Counts the ranges that came whole, at the first request. */
  void add(List<PendingRange> ranges, FetchResponse response) {
    for (int i = 0; i < response.count(); i++) {
      if (isAsListed(ranges.get(i)) && response.cursors()[i] == Cursor.END) {
        estimatedBytes += ranges.get(i).estimatedBytes();
        fetchedBytes += response.lengths()[i];
      }
    }
    if (estimatedBytes > 0) {
      factor = Math.max(MIN_FACTOR, Math.min(MAX_FACTOR, MARGIN * fetchedBytes / estimatedBytes));
    }
  }

  long estimate(PendingRange range) {
    return isAsListed(range) ? (long) (factor * range.estimatedBytes()) : range.estimatedBytes();
  }

  private static boolean isAsListed(PendingRange range) {
    return range instanceof PendingRange.Frames frames && frames.isAsListed();
  }
}
