package dev.faro.shuffle.storage;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.Decompressor;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import java.io.IOException;
import java.util.Arrays;

/**
 * Reads any range of a block's uncompressed bytes back from whichever tier holds it. The output
 * must be neither published nor merged yet, so that it cannot move and each segment is one frame.
 * Not thread-safe.
 */
final class BlockReader implements AutoCloseable {
  private static final int NONE = -1;

  private final MapOutput output;
  private final FrameIndex index;
  private final Scratch buffer = new Scratch(Frame.MAX_BYTES);
  private final Decompressor decompressor = new Decompressor();

  /** The block and the frame that were read last, since the next read is usually near. */
  private int partition = NONE;

  private long[] offsets = {};
  private int sequence = NONE;
  private long payload;

  BlockReader(MapOutput output, FrameIndex index) {
    this.output = output;
    this.index = index;
  }

  /** Copies bytes of a partition's block to a host address. */
  void read(int partition, long offset, int bytes, long to) throws IOException {
    if (partition != this.partition) {
      this.partition = partition;
      offsets = index.offsets(partition);
      sequence = NONE;
    }
    int found = Arrays.binarySearch(offsets, offset);
    int next = found >= 0 ? found : -found - 2;
    for (int done = 0; done < bytes; next++) {
      if (next != sequence) {
        payload = load(next);
        sequence = next;
      }
      long from = offset + done;
      int step = (int) Math.min(bytes - done, offsets[next + 1] - from);
      RawMemory.copy(payload + from - offsets[next], to + done, step);
      done += step;
    }
  }

  /** Returns the address of a frame's uncompressed payload, which is valid until the next call. */
  private long load(int wanted) throws IOException {
    int rawBytes = (int) (offsets[wanted + 1] - offsets[wanted]);
    long frame;
    try (ReadLease lease = new ReadLease(Frame.HEADER_BYTES + rawBytes, 1, any -> true)) {
      output.lease(new FrameRange(0, Cursor.of(partition, wanted), partition + 1), false, lease);
      frame = lease.slices().get(0).hostAddress();
      if (frame == 0) {
        frame = buffer.address();
        lease.copyTo(frame);
        if (!Frame.isIntact(frame, lease.bytes())) {
          // Corrupt bytes only spoil an estimate here. The reducer that fetches them reports them.
          return frame;
        }
      }
    }
    if (!Frame.codec(frame).isCompressed()) {
      return Frame.payload(frame);
    }
    RawMemory.copy(decompressor.decompress(frame), 0, buffer.address(), rawBytes);
    return buffer.address();
  }

  @Override
  public void close() {
    decompressor.close();
    buffer.close();
  }
}
