package dev.faro.shuffle.protocol;

import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.net.ProtocolException;

/**
 * What a window holds of the first slices that were asked for: for each, where to go on from, and
 * how many bytes came. On the wire, in Kryo's variable-length integers:
 *
 * <pre>
 * count of (signed cursor, length)
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record FetchResponse(long[] cursors, int[] lengths) {
  public int count() {
    return cursors.length;
  }

  public byte[] encode() {
    Output out = new Output(16 + 4 * count(), -1);
    out.writeVarInt(count(), true);
    for (int i = 0; i < count(); i++) {
      out.writeVarLong(cursors[i], false);
      out.writeVarInt(lengths[i], true);
    }
    return out.toBytes();
  }

  public static FetchResponse decode(byte[] bytes) throws ProtocolException {
    Input in = new Input(bytes);
    try {
      int count = Wire.read(in, "a count", 1, FetchRequest.MAX_SLICES);
      FetchResponse reply = new FetchResponse(new long[count], new int[count]);
      for (int i = 0; i < count; i++) {
        reply.cursors[i] = in.readVarLong(false);
        reply.lengths[i] = Wire.read(in, "a length", 0, FetchRequest.MAX_WINDOW_BYTES);
        if (reply.cursors[i] < Cursor.MISSING) {
          throw new ProtocolException("a cursor is negative");
        }
      }
      Wire.requireEnd(in);
      return reply;
    } catch (KryoException e) {
      throw new ProtocolException("the reply is cut short");
    }
  }
}
