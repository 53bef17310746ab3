package dev.faro.shuffle.storage;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.Compressor;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes one map's frames into a series of stored buffers, and indexes their segments. A frame is
 * built in place in host memory, and in a scratch buffer for any other tier. Closing frees whatever
 * {@link #finish} has not returned. Not thread-safe.
 */
final class FrameWriter implements AutoCloseable {
  private static final int SCRATCH_BYTES = 1 << 20;

  private final Placement placement;
  private final Compressor compressor;
  private final BooleanSupplier compressInMemory;
  private final Scratch scratch = new Scratch(SCRATCH_BYTES);
  private final List<StoredBuffer> finished = new ArrayList<>();
  private long expectedBytes;
  private long finishedBytes;
  private boolean usedDisk;

  // The buffer that is being filled, and its index so far. Its length includes the scratch's bytes.
  private @Nullable StoredBuffer current;
  private int[] partitions = new int[64];
  private int[] offsets = new int[65];
  private int segments;
  private int length;
  private boolean compresses;

  /** Chooses the tier of each buffer. */
  interface Placement {
    /** Returns a buffer with room for the next bytes, and if possible for all that is expected. */
    StoredBuffer allocate(long finishedBytes, int nextBytes, long expectedBytes) throws IOException;
  }

  /** Frames on disk are always compressed, if the compressor is on. */
  FrameWriter(Placement placement, Compressor compressor, BooleanSupplier compressInMemory) {
    this.placement = placement;
    this.compressor = compressor;
    this.compressInMemory = compressInMemory;
  }

  /** Starts a pass through the partitions in order, which will write about {@code bytes}. */
  void startPass(long bytes) throws IOException {
    finishBuffer();
    expectedBytes = bytes;
  }

  /** Returns the host address at which to build the next frame, of up to {@code bytes}. */
  long reserve(int bytes) throws IOException {
    expectedBytes -= bytes;
    return addressOfNext(bytes);
  }

  private long addressOfNext(int bytes) throws IOException {
    if (bytes > Frame.MAX_BYTES) {
      throw new IllegalArgumentException("A frame cannot have " + bytes + " bytes");
    }
    if (current == null || bytes > current.capacity() - length) {
      finishBuffer();
      current = placement.allocate(finishedBytes, bytes, expectedBytes + bytes);
      usedDisk |= current.extent() == null;
      compresses =
          compressor.isOn() && (current.extent() == null || compressInMemory.getAsBoolean());
    }
    if (current.hostAddress() != 0) {
      return current.hostAddress() + length;
    }
    if (length - current.length() + bytes > SCRATCH_BYTES) {
      flush(current);
    }
    return scratch.address() + length - current.length();
  }

  /** Completes and adds the reserved frame, whose identity and raw payload are in place. */
  void add(long frame, int rawBytes) throws IOException {
    int bytes =
        compresses
            ? compressor.finish(frame, rawBytes)
            : Frame.finish(frame, Codec.RAW, rawBytes, rawBytes);
    index(Frame.partition(frame), bytes, false);
  }

  /**
   * Copies a segment from host memory. Corrupt bytes are copied as they are, for the reducer to
   * find.
   *
   * @param join whether it may become part of the segment before it
   */
  void addSegment(int partition, long address, int bytes, boolean join) throws IOException {
    // All of a segment goes into one buffer.
    reserve(bytes);
    for (int done = 0; done < bytes; ) {
      long source = address + done;
      boolean intact = compresses && Frame.isIntact(source, bytes - done);
      int taken = intact ? Frame.length(source) : bytes - done;
      long frame = addressOfNext(taken);
      RawMemory.copy(source, frame, taken);
      boolean raw = intact && Frame.codec(frame) == Codec.RAW;
      index(
          partition,
          raw ? compressor.finish(frame, Frame.rawBytes(frame)) : taken,
          join || done > 0);
      done += taken;
    }
  }

  private void index(int partition, int bytes, boolean join) {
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

  /** Copies all segments of a buffer that the caller holds, unchanged but for compression. */
  void copy(StoredBuffer buffer) throws IOException {
    copy(new MapOutput(List.of(buffer)), false);
  }

  /**
   * Copies all frames of an output, so that each block becomes contiguous.
   *
   * @param join whether a block's small segments become one, which makes its cursors invalid
   */
  void copy(MapOutput output, boolean join) throws IOException {
    List<StoredBuffer> sources = output.frameBuffers();
    startPass(sources.stream().mapToLong(StoredBuffer::length).sum());
    // Each batch reads from every buffer, so it must be large where those are many.
    int batchBytes = SCRATCH_BYTES * Math.min(4, 1 + sources.size() / 8);
    try (Scratch batch = new Scratch(batchBytes)) {
      for (long cursor = Cursor.of(0, 0); cursor != Cursor.END; ) {
        try (ReadLease lease = new ReadLease(batchBytes)) {
          cursor = output.lease(new FrameRange(0, cursor, Integer.MAX_VALUE), false, lease);
          if (cursor == Cursor.MISSING) {
            throw new IOException("the shuffle was dropped");
          }
          lease.copyTo(batch.address());
          addSegments(lease, batch.address(), join);
        }
      }
    }
  }

  private void addSegments(ReadLease lease, long copyAddress, boolean join) throws IOException {
    long address = copyAddress;
    for (ReadLease.Slice slice : lease.slices()) {
      SegmentIndex index = slice.buffer.segments();
      long end = address + slice.length();
      for (int segment = index.startingAt(slice.offset()); address < end; segment++) {
        addSegment(index.partition(segment), address, index.length(segment), join);
        address += index.length(segment);
      }
    }
  }

  boolean hasUsedDisk() {
    return usedDisk;
  }

  private void flush(StoredBuffer buffer) throws IOException {
    int pending = (int) (length - buffer.length());
    if (buffer.hostAddress() != 0) {
      buffer.advance(pending);
    } else if (pending > 0) {
      buffer.append(scratch.address(), pending);
    }
  }

  /** Ends the current buffer, which gives its unused memory back. */
  void finishBuffer() throws IOException {
    if (current != null) {
      flush(current);
      current.finish(
          new SegmentIndex(
              Arrays.copyOf(partitions, segments), Arrays.copyOf(offsets, segments + 1)),
          null);
      finished.add(current);
      finishedBytes += length;
      current = null;
      segments = 0;
      length = 0;
    }
  }

  /** Returns the buffers written so far, which the caller must release. */
  List<StoredBuffer> finish() throws IOException {
    finishBuffer();
    List<StoredBuffer> buffers = List.copyOf(finished);
    finished.clear();
    return buffers;
  }

  @Override
  public void close() {
    scratch.close();
    if (current != null) {
      current.release();
      current = null;
    }
    finished.forEach(StoredBuffer::release);
    finished.clear();
  }
}
