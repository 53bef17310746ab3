package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FrameRange;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Fetches the next parts of the large block that is being read, so that the link does not idle for
 * a round trip between them. A part is a fixed number of segments, so where it starts is known
 * before the one before it has arrived.
 *
 * <p>The rest of the block stays in its queue. A part takes its place only if it starts exactly
 * there, so after a failure the parts are simply dropped. Not thread-safe.
 */
final class BlockPrefetch {
  private final FetchPlanner planner;
  private final Deque<ActiveFetch> parts = new ArrayDeque<>();

  BlockPrefetch(FetchPlanner planner) {
    this.planner = planner;
  }

  /** Starts parts of the queue's first range, as far as the budget and its estimated size go. */
  void fill(RangeQueue queue, long budgetBytes) {
    PendingRange.Frames rest = (PendingRange.Frames) queue.ranges.element();
    dropUnlessAt(rest);
    long room = Math.min(budgetBytes, rest.estimatedBytes() + planner.fetchBytes()) - budgetBytes();
    while (room >= planner.fetchBytes()) {
      FrameRange last = parts.isEmpty() ? null : rangeOf(parts.getLast());
      long cursor = last == null ? rest.range().cursor() : last.cursor() + last.maxSegments();
      ActiveFetch part = planner.startPart(queue, rest, cursor);
      if (part == null) {
        return;
      }
      parts.add(part);
      room -= part.budgetBytes();
    }
  }

  /** Returns the fetch of the queue's first range, which it removes, or null if it has none. */
  @Nullable ActiveFetch take(RangeQueue queue) {
    if (!parts.isEmpty()) {
      dropUnlessAt((PendingRange.Frames) queue.ranges.element());
    }
    ActiveFetch part = parts.poll();
    if (part != null) {
      // Only now is it known which frame the part has to start with.
      part.ranges.set(0, queue.ranges.remove());
    }
    return part;
  }

  private void dropUnlessAt(PendingRange.Frames rest) {
    FrameRange first = parts.isEmpty() ? null : rangeOf(parts.element());
    if (first != null
        && (first.mapId() != rest.range().mapId() || first.cursor() != rest.range().cursor())) {
      drop();
    }
  }

  private static FrameRange rangeOf(ActiveFetch part) {
    return (FrameRange) part.request.ranges().get(0);
  }

  /** Whether a fetch held nothing but frames of the block that {@code rest} continues. */
  static boolean isLargeBlock(ActiveFetch fetch, PendingRange rest) {
    FrameRange fetched = rangeOf(fetch);
    return fetched.mapId() == rest.range().mapId()
        && Cursor.partition(fetched.cursor()) == rest.partition();
  }

  long budgetBytes() {
    return parts.stream().mapToLong(ActiveFetch::budgetBytes).sum();
  }

  boolean isEmpty() {
    return parts.isEmpty();
  }

  void drop() {
    for (ActiveFetch part : parts) {
      var unused = part.close();
    }
    parts.clear();
  }
}
