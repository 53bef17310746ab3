package dev.faro.shuffle.protocol;

import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * Asks one executor for as much of these ranges, in order, as fits in {@code maxBytes}. The wire
 * format, in Kryo's variable-length integers:
 *
 * <pre>
 * request      direct (0 or 1), codec (0 raw, 1 LZ4, 2 zstd), shuffle id, max bytes, count, ranges
 * frame range  0, map id, partition, segment, end partition, max segments
 * byte range   1, map id, position, length
 * </pre>
 *
 * @param direct whether the gets write straight into the reducer's GPU memory. The server then uses
 *     no bounce buffer, and stops at the first byte that such a get cannot reach.
 * @param codec how the server is to compress the bytes for the link; see {@link LinkCompression}
 */
public record FetchRequest(
    int shuffleId, int maxBytes, List<BlockRange> ranges, boolean direct, Codec codec) {
  /** The most that goes through one receive buffer or bounce buffer. */
  public static final int MAX_BUFFERED_BYTES = 4 << 20;

  public static final int MAX_DIRECT_BYTES = 1 << 30;
  public static final int MAX_RANGES = 4096;
  private static final long MAX_POSITION = 1L << 60;

  public FetchRequest(int shuffleId, int maxBytes, List<BlockRange> ranges) {
    this(shuffleId, maxBytes, ranges, false, Codec.RAW);
  }

  /** Whether the reducer can verify all the bytes by the checksums of their frames. */
  public boolean isFramed() {
    return ranges.stream().allMatch(FrameRange.class::isInstance);
  }

  public byte[] encode() {
    Output out = new Output(16 + 16 * ranges.size(), -1);
    out.writeVarInt(direct ? 1 : 0, true);
    out.writeVarInt(Codec.ofLinks().indexOf(codec), true);
    out.writeVarInt(shuffleId, true);
    out.writeVarInt(maxBytes, true);
    out.writeVarInt(ranges.size(), true);
    for (BlockRange range : ranges) {
      out.writeVarInt(range instanceof FrameRange ? 0 : 1, true);
      out.writeVarLong(range.mapId(), true);
      if (range instanceof FrameRange frames) {
        out.writeVarInt(Cursor.partition(frames.cursor()), true);
        out.writeVarInt(Cursor.segment(frames.cursor()), true);
        out.writeVarInt(frames.endPartition(), true);
        out.writeVarInt(frames.maxSegments(), true);
      } else if (range instanceof ByteRange bytes) {
        out.writeVarLong(bytes.position(), true);
        out.writeVarLong(bytes.length(), true);
      }
    }
    return out.toBytes();
  }

  public static FetchRequest decode(byte[] bytes) throws ProtocolException {
    Input in = new Input(bytes);
    try {
      boolean direct = Wire.read(in, "a flag", 0, 1) == 1;
      int lastCodec = direct ? 0 : Codec.ofLinks().size() - 1;
      Codec codec = Codec.ofLinks().get(Wire.read(in, "a codec", 0, lastCodec));
      int shuffleId = Wire.read(in, "a shuffle id", 0, Integer.MAX_VALUE);
      int maxBytes =
          Wire.read(in, "a limit", Frame.MAX_BYTES, direct ? MAX_DIRECT_BYTES : MAX_BUFFERED_BYTES);
      List<BlockRange> ranges = new ArrayList<>();
      for (int left = Wire.read(in, "a count", 1, MAX_RANGES); left > 0; left--) {
        ranges.add(readRange(in));
      }
      Wire.requireEnd(in);
      return new FetchRequest(shuffleId, maxBytes, ranges, direct, codec);
    } catch (KryoException e) {
      throw new ProtocolException("the request is cut short");
    }
  }

  private static BlockRange readRange(Input in) throws ProtocolException {
    boolean framed = Wire.read(in, "a kind of range", 0, 1) == 0;
    long mapId = in.readVarLong(true);
    if (!framed) {
      long position = Wire.readLong(in, "a position", 0, MAX_POSITION);
      return new ByteRange(mapId, position, Wire.read(in, "a length", 1, MAX_DIRECT_BYTES));
    }
    int partition = Wire.read(in, "a partition", 0, Integer.MAX_VALUE - 1);
    int segment = Wire.read(in, "a segment", 0, Integer.MAX_VALUE);
    int end = Wire.read(in, "an end partition", partition + 1, Integer.MAX_VALUE);
    int maxSegments = Wire.read(in, "a count of segments", 0, Integer.MAX_VALUE);
    return new FrameRange(mapId, Cursor.of(partition, segment), end, maxSegments);
  }
}
