package dev.faro.shuffle.read;

import dev.faro.shuffle.format.Piece;
import java.util.List;

/** A walk over the pieces in a window's segments. */
final class Pieces {
  private final List<Window.Segment> segments;
  private int nextSegment;
  private long address;
  private long end;

  Pieces(List<Window.Segment> segments) {
    this.segments = segments;
  }

  boolean hasNext() {
    while (address == end && nextSegment < segments.size()) {
      Window.Segment segment = segments.get(nextSegment++);
      address = segment.address();
      end = address + segment.length();
    }
    return address < end;
  }

  /** After {@link #hasNext}: whether the next piece may be believed. */
  boolean nextIsIntact() {
    return Piece.isIntact(address, end - address);
  }

  boolean nextIsWellFormed() {
    return Piece.isWellFormed(address, end - address);
  }

  /** Walks to the end, or to the first piece that fails. */
  boolean allPass(boolean checksums) {
    while (hasNext() && (checksums ? nextIsIntact() : nextIsWellFormed())) {
      next();
    }
    return !hasNext();
  }

  /** After {@link #hasNext}: the next piece's address. */
  long peek() {
    return address;
  }

  /** After {@link #hasNext}, for an intact piece: returns its address and steps past it. */
  long next() {
    long piece = address;
    address += Piece.length(piece);
    return piece;
  }
}
