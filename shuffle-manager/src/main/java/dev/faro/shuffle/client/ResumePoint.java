package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.CorruptBlockException;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The frame at which a suspended reader resumes. A request can start only at a segment, and a
 * reader cannot tell where the segments of a fetch start. So it requests the frame's range again,
 * from where that fetch began it, and skips to the frame. Frames keep their identity in every tier
 * and on every route.
 */
record ResumePoint(long mapId, int partition, int sequence) {
  /** Identifies a range, however much of it is left. */
  private record RangeEnd(long mapId, int endPartition) {
    static RangeEnd of(PendingRange pending) {
      FrameRange range = (FrameRange) pending.range();
      return new RangeEnd(range.mapId(), range.endPartition());
    }
  }

  static ResumePoint of(long frame) {
    return new ResumePoint(Frame.mapId(frame), Frame.partition(frame), Frame.sequence(frame));
  }

  /**
   * Puts this frame's range, and those after it in the fetch, back in their queue as if they had
   * never been requested. No other fetch may be open for that queue.
   */
  void rewind(ActiveFetch fetch, FrameIterator allFrames) {
    int first = 0;
    while (!((PendingRange.Frames) fetch.ranges.get(first)).covers(mapId, partition)) {
      first++;
    }
    List<PendingRange> again = fetch.ranges.subList(first, fetch.ranges.size());
    Set<RangeEnd> rewound = new HashSet<>(again.stream().map(RangeEnd::of).toList());
    RangeQueue queue = fetch.queue;
    queue.ranges.removeIf(rest -> rewound.contains(RangeEnd.of(rest)));
    queue.putBack(again);
    PendingRange.Frames own = (PendingRange.Frames) again.get(0);
    boolean comesAgain = false;
    while (allFrames.hasNext()) {
      long frame = allFrames.next();
      comesAgain |= own.covers(Frame.mapId(frame), Frame.partition(frame));
      if (comesAgain) {
        queue.blocksReported += Frame.sequence(frame) == 0 ? 1 : 0;
        queue.bytesReported += Frame.rawBytes(frame);
      }
    }
  }

  /**
   * Skips the frames before this one, in a fetch of its range alone. Returns whether that fetch
   * holds it. If not, a later one does.
   */
  boolean skipDelivered(FrameIterator frames, FetchVerifier verified) throws CorruptBlockException {
    for (; frames.hasNext(); frames.next()) {
      if (equals(of(frames.peek()))) {
        return true;
      }
    }
    if (verified.unfinished.isEmpty()) {
      throw new CorruptBlockException(mapId, "lacks a frame that it had before");
    }
    return false;
  }
}
