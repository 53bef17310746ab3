package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Frame;
import java.util.List;

/** Iterates over the frames in the chunks of a fetch. */
public final class FrameIterator {
  private final List<FetchResult.Chunk> chunks;
  private int nextChunk;
  private long address;
  private long end;

  public static FrameIterator none() {
    return new FrameIterator(List.of());
  }

  FrameIterator(List<FetchResult.Chunk> chunks) {
    this.chunks = chunks;
  }

  public boolean hasNext() {
    while (address == end && nextChunk < chunks.size()) {
      FetchResult.Chunk chunk = chunks.get(nextChunk++);
      address = chunk.address();
      end = address + chunk.length();
    }
    return address < end;
  }

  /** After {@link #hasNext}: whether the next frame passes its checksum. */
  boolean nextIsIntact() {
    return Frame.isIntact(address, end - address);
  }

  public boolean nextIsWellFormed() {
    return Frame.isWellFormed(address, end - address);
  }

  /** Consumes the remaining frames, and returns whether all of them are valid. */
  boolean allPass(boolean checksums) {
    while (hasNext() && (checksums ? nextIsIntact() : nextIsWellFormed())) {
      next();
    }
    return !hasNext();
  }

  /** After {@link #hasNext}: the next frame's address. */
  public long peek() {
    return address;
  }

  /** After {@link #hasNext}, for an intact frame: returns its address and steps past it. */
  public long next() {
    long frame = address;
    address += Frame.length(frame);
    return frame;
  }
}
