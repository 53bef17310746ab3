package dev.faro.shuffle.run;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.format.Codec;
import dev.faro.shuffle.format.Compressor;
import dev.faro.shuffle.format.Piece;
import dev.faro.shuffle.tier.Medium;
import java.io.IOException;
import java.util.Arrays;

/**
 * Fills one medium with pieces, and owns it until {@link #finish}. Pieces are built in place in
 * host memory, and in a buffer for any other medium. Not thread-safe.
 */
public final class RunBuilder implements AutoCloseable {
  private static final int BUFFER_BYTES = 1 << 20;

  private final Medium medium;
  private final Compressor compressor;
  private final boolean compresses;
  private final Scratch buffer = new Scratch(BUFFER_BYTES);

  /** Zero, unless the medium is host memory. */
  private final long hostAddress;

  private int[] partitions = new int[64];
  private int[] offsets = new int[65];
  private int spans;
  private int length;
  private int flushed;
  private boolean finished;

  /** {@code inMemoryToo} says whether to compress for a medium that is no file. */
  RunBuilder(Medium medium, Compressor compressor, boolean inMemoryToo) {
    this.medium = medium;
    this.compressor = compressor;
    Extent extent = medium.extent();
    compresses = compressor.isOn() && (extent == null || inMemoryToo);
    hostAddress = extent != null && extent.kind() == MemoryKind.HOST ? extent.address() : 0;
  }

  boolean fits(int bytes) {
    return bytes <= medium.capacity() - length;
  }

  /** Returns where to put the next piece. */
  public long next(int bytes) throws IOException {
    if (!fits(bytes) || bytes > Piece.MAX_BYTES) {
      throw new IllegalStateException("The run has no room for " + bytes + " bytes");
    }
    if (hostAddress != 0) {
      return hostAddress + length;
    }
    if (length - flushed + bytes > BUFFER_BYTES) {
      flush();
    }
    return buffer.address() + length - flushed;
  }

  /** Seals and takes the piece at {@link #next}, whose identity and raw payload are in place. */
  public void addNew(long piece, int rawBytes) throws IOException {
    int bytes =
        compresses
            ? compressor.seal(piece, rawBytes)
            : Piece.seal(piece, Codec.RAW, rawBytes, rawBytes);
    advance(Piece.partition(piece), bytes, false);
  }

  /**
   * Copies a span of another run. Bytes that are damaged stay so, for the reader to find.
   *
   * @param join whether it may become part of the span before it
   */
  public void addSpan(int partition, long address, int bytes, boolean join) throws IOException {
    for (int done = 0; done < bytes; ) {
      long source = address + done;
      boolean intact = compresses && Piece.isIntact(source, bytes - done);
      int taken = intact ? Piece.length(source) : bytes - done;
      long piece = next(taken);
      RawMemory.copy(source, piece, taken);
      boolean raw = intact && Piece.codec(piece) == Codec.RAW;
      int stored = raw ? compressor.seal(piece, Piece.rawBytes(piece)) : taken;
      advance(partition, stored, join || done > 0);
      done += taken;
    }
  }

  private void advance(int partition, int bytes, boolean join) {
    boolean joins =
        join
            && spans > 0
            && partitions[spans - 1] == partition
            && length + bytes - offsets[spans - 1] <= Piece.MAX_BYTES;
    if (!joins) {
      if (spans == partitions.length) {
        partitions = Arrays.copyOf(partitions, 4 * spans);
        offsets = Arrays.copyOf(offsets, 4 * spans + 1);
      }
      partitions[spans++] = partition;
    }
    length += bytes;
    offsets[spans] = length;
  }

  private void flush() throws IOException {
    if (hostAddress == 0 && length > flushed) {
      medium.write(buffer.address(), flushed, length - flushed);
      flushed = length;
    }
  }

  /** Returns the run, of at least one piece, which the caller must release. */
  Run finish() throws IOException {
    flush();
    medium.trim(length);
    Run run = new Run(medium, Arrays.copyOf(partitions, spans), Arrays.copyOf(offsets, spans + 1));
    finished = true;
    return run;
  }

  @Override
  public void close() {
    buffer.close();
    if (!finished) {
      finished = true;
      medium.close();
    }
  }
}
