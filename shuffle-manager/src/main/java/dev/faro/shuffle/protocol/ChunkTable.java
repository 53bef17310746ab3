package dev.faro.shuffle.protocol;

import com.esotericsoftware.kryo.io.Input;
import com.esotericsoftware.kryo.io.Output;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;

/**
 * How {@link LinkCompression} has compressed the bytes of a response. The wire format, in Kryo's
 * variable-length integers:
 *
 * <pre>
 * count of (raw bytes, sent bytes, frames); unless the count is zero, the microseconds
 * </pre>
 *
 * @param chunks in order; none if the bytes were sent as they are
 * @param micros how long the server took to compress them
 */
public record ChunkTable(List<Chunk> chunks, int micros) {
  public static final ChunkTable NONE = new ChunkTable(List.of(), 0);

  /**
   * Bytes that were compressed together, or, if both lengths are equal, sent as they are.
   *
   * @param frames how many frames a compressed chunk holds; zero for device bytes
   */
  record Chunk(int rawBytes, int sentBytes, int frames) {
    boolean isCompressed() {
      return sentBytes < rawBytes;
    }
  }

  public int sentBytes() {
    return chunks.stream().mapToInt(Chunk::sentBytes).sum();
  }

  int rawBytes() {
    return chunks.stream().mapToInt(Chunk::rawBytes).sum();
  }

  void write(Output out) {
    out.writeVarInt(chunks.size(), true);
    for (Chunk chunk : chunks) {
      out.writeVarInt(chunk.rawBytes, true);
      out.writeVarInt(chunk.sentBytes, true);
      out.writeVarInt(chunk.frames, true);
    }
    if (!chunks.isEmpty()) {
      out.writeVarInt(micros, true);
    }
  }

  static ChunkTable read(Input in) throws ProtocolException {
    List<Chunk> chunks = new ArrayList<>();
    int room = FetchRequest.MAX_BUFFERED_BYTES;
    for (int left = Wire.read(in, "a count of chunks", 0, room); left > 0; left--) {
      int raw = Wire.read(in, "a chunk's length", 1, room);
      int sent = Wire.read(in, "a compressed length", raw > Frame.MAX_BYTES ? raw : 1, raw);
      int frames = Wire.read(in, "a count of frames", 0, raw / Frame.HEADER_BYTES);
      chunks.add(new Chunk(raw, sent, frames));
      room -= raw;
    }
    return chunks.isEmpty()
        ? NONE
        : new ChunkTable(chunks, Wire.read(in, "a time", 0, Integer.MAX_VALUE));
  }
}
