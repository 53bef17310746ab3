package dev.faro.shuffle.fetch;

import dev.faro.shuffle.format.Piece;
import dev.faro.shuffle.protocol.Request;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The piece with which a suspended reader goes on. A request can start only at a span, and a reader
 * cannot tell where the spans within a window start. So it asks again for the piece's slice, from
 * where that window began it, and skips to the piece. Pieces keep their identity in every tier and
 * on every route.
 */
record ResumePoint(long mapId, int partition, int sequence) {
  /** Identifies a slice, however much of it is left. */
  private record SliceEnd(long mapId, int endPartition) {
    static SliceEnd of(Remainder remainder) {
      Request.Slice slice = remainder.slice();
      return new SliceEnd(slice.mapId(), slice.endPartition());
    }
  }

  static ResumePoint of(long piece) {
    return new ResumePoint(Piece.mapId(piece), Piece.partition(piece), Piece.sequence(piece));
  }

  /**
   * Gives this piece's slice, and those after it in its window, back to the owner as if that window
   * had never asked for them. No other window may be open for that owner.
   */
  void rewind(Window window, Pieces all) {
    int first = 0;
    while (!window.asked.get(first).covers(mapId, partition)) {
      first++;
    }
    List<Remainder> again = window.asked.subList(first, window.asked.size());
    Set<SliceEnd> rewound = new HashSet<>(again.stream().map(SliceEnd::of).toList());
    Owner owner = window.attempt.owner();
    owner.unasked.removeIf(left -> rewound.contains(SliceEnd.of(left)));
    owner.putBack(again);

    boolean comesAgain = false;
    while (all.hasNext()) {
      long piece = all.next();
      comesAgain |= again.get(0).covers(Piece.mapId(piece), Piece.partition(piece));
      if (comesAgain) {
        owner.blocksReported += Piece.sequence(piece) == 0 ? 1 : 0;
        owner.bytesReported += Piece.rawBytes(piece);
      }
    }
  }

  /**
   * Steps over the pieces before this one, in a window of its slice alone. Returns whether the
   * window holds it. If not, a later window does.
   */
  boolean skipDelivered(Pieces pieces, Window window, Inspection inspection)
      throws Inspection.Damaged {
    for (; pieces.hasNext(); pieces.next()) {
      if (equals(of(pieces.peek()))) {
        return true;
      }
    }
    if (inspection.unfinished.isEmpty()) {
      throw new Inspection.Damaged(window.asked.get(0), "lacks a piece that it had before");
    }
    return false;
  }
}
