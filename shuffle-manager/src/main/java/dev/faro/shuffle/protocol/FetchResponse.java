package dev.faro.shuffle.protocol;

import com.esotericsoftware.kryo.KryoException;
import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.net.ProtocolException;

/**
 * Answers the first ranges of a {@link FetchRequest}. The wire format, in Kryo's variable-length
 * integers:
 *
 * <pre>
 * count of (signed cursor, length), a {@link ChunkTable}
 * </pre>
 *
 * @param cursors for each range, {@link Cursor#END}, {@link Cursor#MISSING}, or where the rest of
 *     it starts: a cursor for frames, and a position for bytes
 * @param lengths for each range, how many bytes were sent, before any compression for the link
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record FetchResponse(long[] cursors, int[] lengths, ChunkTable chunks) {
  public FetchResponse(long[] cursors, int[] lengths) {
    this(cursors, lengths, ChunkTable.NONE);
  }

  /** Answers only the first range. */
  public static FetchResponse of(long cursor, int length) {
    return new FetchResponse(new long[] {cursor}, new int[] {length});
  }

  public FetchResponse with(ChunkTable table) {
    return new FetchResponse(cursors, lengths, table);
  }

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
    chunks.write(out);
    return out.toBytes();
  }

  public static FetchResponse decode(byte[] bytes) throws ProtocolException {
    Input in = new Input(bytes);
    try {
      int count = Wire.read(in, "a count", 1, FetchRequest.MAX_RANGES);
      FetchResponse response = new FetchResponse(new long[count], new int[count]);
      for (int i = 0; i < count; i++) {
        response.cursors[i] = in.readVarLong(false);
        response.lengths[i] = Wire.read(in, "a length", 0, FetchRequest.MAX_DIRECT_BYTES);
        if (response.cursors[i] < Cursor.MISSING) {
          throw new ProtocolException("a cursor is negative");
        }
      }
      ChunkTable table = ChunkTable.read(in);
      Wire.requireEnd(in);
      return response.with(table);
    } catch (KryoException e) {
      throw new ProtocolException("the response is cut short");
    }
  }
}
