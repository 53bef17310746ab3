package dev.faro.shuffle.protocol;

import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * Asks one owner for a window: as much of these slices, in order, as fits the limit. On the wire,
 * in Kryo's variable-length integers:
 *
 * <pre>
 * 0, shuffle id, limit, count of (map id, partition, segment, end partition)
 * </pre>
 */
public record FetchRequest(int shuffleId, int limitBytes, List<Slice> slices) {
  public static final int MAX_WINDOW_BYTES = 4 << 20;
  public static final int MAX_SLICES = 4096;

  /** One map's blocks, from a {@link Cursor} up to a partition. */
  public record Slice(long mapId, long cursor, int endPartition) {}

  public byte[] encode() {
    Output out = new Output(16 + 12 * slices.size(), -1);
    out.writeVarInt(0, true);
    out.writeVarInt(shuffleId, true);
    out.writeVarInt(limitBytes, true);
    out.writeVarInt(slices.size(), true);
    for (Slice slice : slices) {
      out.writeVarLong(slice.mapId, true);
      out.writeVarInt(Cursor.partition(slice.cursor), true);
      out.writeVarInt(Cursor.segment(slice.cursor), true);
      out.writeVarInt(slice.endPartition, true);
    }
    return out.toBytes();
  }

  public static FetchRequest decode(byte[] bytes) throws ProtocolException {
    Input in = new Input(bytes);
    try {
      Wire.read(in, "a kind", 0, 0);
      int shuffleId = Wire.read(in, "a shuffle id", 0, Integer.MAX_VALUE);
      int limit = Wire.read(in, "a window", Frame.MAX_BYTES, MAX_WINDOW_BYTES);
      List<Slice> slices = new ArrayList<>();
      for (int left = Wire.read(in, "a count", 1, MAX_SLICES); left > 0; left--) {
        long mapId = in.readVarLong(true);
        int partition = Wire.read(in, "a partition", 0, Integer.MAX_VALUE - 1);
        int segment = Wire.read(in, "a segment", 0, Integer.MAX_VALUE);
        int end = Wire.read(in, "an end partition", partition + 1, Integer.MAX_VALUE);
        slices.add(new Slice(mapId, Cursor.of(partition, segment), end));
      }
      Wire.requireEnd(in);
      return new FetchRequest(shuffleId, limit, slices);
    } catch (KryoException e) {
      throw new ProtocolException("the request is cut short");
    }
  }
}
