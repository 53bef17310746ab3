package dev.faro.shuffle.protocol;

import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * Asks one owner for the bytes of device blocks, all or none. The reply is one {@link Outcome}. On
 * the wire, in Kryo's variable-length integers:
 *
 * <pre>
 * 1, or 2 if they may be staged; shuffle id, count of (map id, position, length)
 * </pre>
 *
 * @param mayStage if so, they are at most {@link FetchRequest#MAX_WINDOW_BYTES}
 */
public record BodyRequest(int shuffleId, boolean mayStage, List<ByteRange> ranges) {
  private static final long MAX_POSITION = 1L << 60;
  private static final long MAX_RANGE_BYTES = 1L << 40;

  /** A constant's position is its code. */
  @SuppressWarnings("EnumOrdinal")
  public enum Outcome {
    SENT,
    /** Some of them would have to be staged. */
    OUT_OF_REACH,
    /** Some of them are gone or damaged. */
    LOST;

    public byte[] encode() {
      return new byte[] {(byte) ordinal()};
    }

    public static Outcome decode(byte[] bytes) throws ProtocolException {
      if (bytes.length == 0 || bytes[0] < 0 || bytes[0] >= values().length) {
        throw new ProtocolException("its reply is unknown");
      }
      return values()[bytes[0]];
    }
  }

  public long bytes() {
    return ranges.stream().mapToLong(ByteRange::length).sum();
  }

  public byte[] encode() {
    Output out = new Output(16 + 16 * ranges.size(), -1);
    out.writeVarInt(mayStage ? 2 : 1, true);
    out.writeVarInt(shuffleId, true);
    out.writeVarInt(ranges.size(), true);
    for (ByteRange range : ranges) {
      out.writeVarLong(range.mapId(), true);
      out.writeVarLong(range.position(), true);
      out.writeVarLong(range.length(), true);
    }
    return out.toBytes();
  }

  /** Tells this kind of request from a {@link FetchRequest}. */
  public static boolean isIn(byte[] bytes) {
    return bytes.length > 0 && bytes[0] != 0;
  }

  public static BodyRequest decode(byte[] bytes) throws ProtocolException {
    Input in = new Input(bytes);
    try {
      boolean mayStage = Wire.read(in, "a kind", 1, 2) == 2;
      int shuffleId = Wire.read(in, "a shuffle id", 0, Integer.MAX_VALUE);
      List<ByteRange> ranges = new ArrayList<>();
      long room = mayStage ? FetchRequest.MAX_WINDOW_BYTES : MAX_RANGE_BYTES;
      for (int left = Wire.read(in, "a count", 1, FetchRequest.MAX_SLICES); left > 0; left--) {
        ByteRange range =
            new ByteRange(
                in.readVarLong(true),
                Wire.readLong(in, "a position", 0, MAX_POSITION),
                Wire.readLong(in, "a length", 1, room));
        room -= range.length();
        ranges.add(range);
      }
      Wire.requireEnd(in);
      return new BodyRequest(shuffleId, mayStage, ranges);
    } catch (KryoException e) {
      throw new ProtocolException("the request is cut short");
    }
  }
}
