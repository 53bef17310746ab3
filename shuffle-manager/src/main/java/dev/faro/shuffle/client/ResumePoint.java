package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.Frame;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The frame with which a suspended reader goes on. A request can start only at a segment, and a
 * reader cannot tell where the segments within a window start. So it asks again for the frame's
 * slice, from where that window began it, and skips to the frame. Frames keep their identity in
 * every tier and on every route.
 */
record ResumePoint(long mapId, int partition, int sequence) {
  /** Identifies a slice, however much of it is left. */
  private record SliceEnd(long mapId, int endPartition) {
    static SliceEnd of(PendingRange remainder) {
      FetchRequest.Slice slice = remainder.slice();
      return new SliceEnd(slice.mapId(), slice.endPartition());
    }
  }

  static ResumePoint of(long frame) {
    return new ResumePoint(Frame.mapId(frame), Frame.partition(frame), Frame.sequence(frame));
  }

  /**
   * Gives this frame's slice, and those after it in its window, back to the owner as if that window
   * had never asked for them. No other window may be open for that owner.
   */
  void rewind(Fetch window, FrameIterator all) {
    int first = 0;
    while (!window.asked.get(first).covers(mapId, partition)) {
      first++;
    }
    List<PendingRange> again = window.asked.subList(first, window.asked.size());
    Set<SliceEnd> rewound = new HashSet<>(again.stream().map(SliceEnd::of).toList());
    RemoteExecutor owner = window.attempt.owner();
    owner.unasked.removeIf(left -> rewound.contains(SliceEnd.of(left)));
    owner.putBack(again);

    boolean comesAgain = false;
    while (all.hasNext()) {
      long frame = all.next();
      comesAgain |= again.get(0).covers(Frame.mapId(frame), Frame.partition(frame));
      if (comesAgain) {
        owner.blocksReported += Frame.sequence(frame) == 0 ? 1 : 0;
        owner.bytesReported += Frame.rawBytes(frame);
      }
    }
  }

  /**
   * Steps over the frames before this one, in a window of its slice alone. Returns whether the
   * window holds it. If not, a later window does.
   */
  boolean skipDelivered(FrameIterator frames, Fetch window, FrameVerifier inspection)
      throws FrameVerifier.Damaged {
    for (; frames.hasNext(); frames.next()) {
      if (equals(of(frames.peek()))) {
        return true;
      }
    }
    if (inspection.unfinished.isEmpty()) {
      throw new FrameVerifier.Damaged(window.asked.get(0), "lacks a frame that it had before");
    }
    return false;
  }
}
