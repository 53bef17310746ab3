package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.Arrays;

/**
 * Fills one medium with frames, and owns it until {@link #finish}. Frames are built in place in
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
  private int segments;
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

  /** Returns where to put the next frame. */
  public long next(int bytes) throws IOException {
    if (!fits(bytes) || bytes > Frame.MAX_BYTES) {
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

  /** Seals and takes the frame at {@link #next}, whose identity and raw payload are in place. */
  public void addNew(long frame, int rawBytes) throws IOException {
    int bytes =
        compresses
            ? compressor.seal(frame, rawBytes)
            : Frame.seal(frame, Codec.RAW, rawBytes, rawBytes);
    advance(Frame.partition(frame), bytes, false);
  }

  /**
   * Copies a segment of another run. Bytes that are damaged stay so, for the reader to find.
   *
   * @param join whether it may become part of the segment before it
   */
  public void addSegment(int partition, long address, int bytes, boolean join) throws IOException {
    for (int done = 0; done < bytes; ) {
      long source = address + done;
      boolean intact = compresses && Frame.isIntact(source, bytes - done);
      int taken = intact ? Frame.length(source) : bytes - done;
      long frame = next(taken);
      RawMemory.copy(source, frame, taken);
      boolean raw = intact && Frame.codec(frame) == Codec.RAW;
      int stored = raw ? compressor.seal(frame, Frame.rawBytes(frame)) : taken;
      advance(partition, stored, join || done > 0);
      done += taken;
    }
  }

  private void advance(int partition, int bytes, boolean join) {
    boolean joins =
        join
            && segments > 0
            && partitions[segments - 1] == partition
            && length + bytes - offsets[segments - 1] <= Frame.MAX_BYTES;
    if (!joins) {
      if (segments == partitions.length) {
        partitions = Arrays.copyOf(partitions, 4 * segments);
        offsets = Arrays.copyOf(offsets, 4 * segments + 1);
      }
      partitions[segments++] = partition;
    }
    length += bytes;
    offsets[segments] = length;
  }

  private void flush() throws IOException {
    if (hostAddress == 0 && length > flushed) {
      medium.write(buffer.address(), flushed, length - flushed);
      flushed = length;
    }
  }

  /** Returns the run, of at least one frame, which the caller must release. */
  Run finish() throws IOException {
    flush();
    medium.trim(length);
    Run run =
        new Run(medium, Arrays.copyOf(partitions, segments), Arrays.copyOf(offsets, segments + 1));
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
