package dev.faro.shuffle.protocol;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.memory.RawMemory;
import dev.faro.shuffle.protocol.ChunkTable.Chunk;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.unsafe.Platform;

/**
 * Compresses the bytes of one response for a slow link, and restores them at the reducer, both in
 * place. The reducer then verifies them as if they had never been compressed. Not thread-safe.
 *
 * <p>The unit is a chunk of up to {@link Frame#MAX_BYTES}, which may hold many small blocks. Its
 * frames' payloads are joined, so that {@link BytePlanes} sees one chain of rows. The headers
 * follow them, also laid out by byte plane. Frames that are stored compressed are sent as they are.
 */
public final class LinkCompression {
  /** After a chunk that does not shrink, the next few are not tried. */
  private static final int SKIPPED_CHUNKS = 3;

  /** Compression must save one byte in this many to be worth undoing. */
  private static final int MIN_SAVING_FRACTION = 32;

  private final long address;
  private final byte[] chunk;

  // The chunk that was measured last.
  private int frames;
  private boolean isRaw;

  /** The bytes are in host memory, and {@code length} is their uncompressed length. */
  private LinkCompression(long address, int length) {
    this.address = address;
    this.chunk = new byte[Math.min(length, Frame.MAX_BYTES)];
  }

  /** Compresses a positive number of bytes. {@code framed} is false for device bytes. */
  public static ChunkTable compress(long address, int length, boolean framed, Codec codec)
      throws IOException {
    long start = System.nanoTime();
    try (Compressor compressor = new Compressor(codec, 1)) {
      List<Chunk> chunks =
          new LinkCompression(address, length).compressChunks(length, framed, compressor);
      return new ChunkTable(chunks, (int) NANOSECONDS.toMicros(System.nanoTime() - start));
    }
  }

  private List<Chunk> compressChunks(int length, boolean framed, Compressor compressor)
      throws IOException {
    List<Chunk> chunks = new ArrayList<>();
    int toSkip = 0;
    for (int read = 0, written = 0; read < length; ) {
      int raw = framed ? measureFrames(address + read, length - read) : measureBytes(length - read);
      int sent = raw;
      if (isRaw && toSkip-- <= 0) {
        gather(address + read, raw);
        int compressed = compressor.compress(chunk, raw);
        if (compressed < raw - raw / MIN_SAVING_FRACTION) {
          sent = compressed;
          compressor.copyOutput(address + written, sent);
        } else if (raw >= Frame.MAX_BYTES / 2) {
          toSkip = SKIPPED_CHUNKS;
        }
      }
      if (sent == raw && written < read) {
        RawMemory.copy(address + read, address + written, raw);
      }
      chunks.add(new Chunk(raw, sent, sent < raw ? frames : 0));
      read += raw;
      written += sent;
    }
    return chunks;
  }

  private int measureBytes(int available) {
    frames = 0;
    isRaw = true;
    return Math.min(available, Frame.MAX_BYTES);
  }

  /** Returns the length of a chunk of whole frames, which are either all raw or all not. */
  private int measureFrames(long start, int available) {
    int bytes = 0;
    for (frames = 0; Frame.isWellFormed(start + bytes, available - bytes); frames++) {
      boolean raw = Frame.codec(start + bytes) == Codec.RAW;
      int next = Frame.length(start + bytes);
      if (frames > 0 && (raw != isRaw || bytes + next > Frame.MAX_BYTES)) {
        break;
      }
      isRaw = raw;
      bytes += next;
    }
    // Corrupt bytes go as they are, for the reducer to find.
    isRaw &= frames > 0;
    return frames > 0 ? bytes : available;
  }

  /** Copies the measured chunk into {@link #chunk}: the payloads, and then the headers. */
  private void gather(long start, int bytes) {
    if (frames == 0) {
      RawMemory.copy(start, chunk, 0, bytes);
    }
    int headers = bytes - frames * Frame.HEADER_BYTES;
    long frame = start;
    for (int i = 0, payloads = 0; i < frames; i++) {
      for (int plane = 0; plane < Frame.HEADER_BYTES; plane++) {
        chunk[headers + plane * frames + i] = Platform.getByte(null, frame + plane);
      }
      RawMemory.copy(Frame.payload(frame), chunk, payloads, Frame.storedBytes(frame));
      payloads += Frame.storedBytes(frame);
      frame += Frame.length(frame);
    }
  }

  /**
   * Restores the bytes that have arrived at the start of a buffer, and returns their length.
   * Whatever they hold, it touches nothing outside the buffer.
   */
  public static int decompress(
      long address, int receivedBytes, long capacity, Codec codec, ChunkTable table)
      throws IOException {
    if (table.chunks().isEmpty()) {
      return receivedBytes;
    }
    int length = table.rawBytes();
    if (table.sentBytes() != receivedBytes || length > capacity || !codec.isCompressed()) {
      throw new ProtocolException(
          "it sent %d bytes as %d compressed ones that stand for %d, for a buffer of %d"
              .formatted(receivedBytes, table.sentBytes(), length, capacity));
    }
    try (Decompressor decompressor = new Decompressor()) {
      // No chunk shrinks here, so from last to first none overwrites one that is still to come.
      int read = receivedBytes;
      int written = length;
      for (int i = table.chunks().size() - 1; i >= 0; i--) {
        Chunk chunk = table.chunks().get(i);
        read -= chunk.sentBytes();
        written -= chunk.rawBytes();
        if (chunk.isCompressed()) {
          byte[] raw =
              decompressor.decompress(codec, address + read, chunk.sentBytes(), chunk.rawBytes());
          scatter(raw, chunk, address + written);
        } else if (read < written) {
          RawMemory.copy(address + read, address + written, chunk.rawBytes());
        }
      }
    }
    return length;
  }

  /** Undoes {@link #gather}. */
  private static void scatter(byte[] bytes, Chunk chunk, long start) throws ProtocolException {
    int headers = chunk.rawBytes() - chunk.frames() * Frame.HEADER_BYTES;
    int payloads = 0;
    long frame = start;
    for (int i = 0; i < chunk.frames(); i++) {
      for (int plane = 0; plane < Frame.HEADER_BYTES; plane++) {
        Platform.putByte(null, frame + plane, bytes[headers + plane * chunk.frames() + i]);
      }
      int payload = Frame.storedBytes(frame);
      if (payload < 0 || payload > headers - payloads) {
        throw new ProtocolException("a frame is longer than its chunk");
      }
      RawMemory.copy(bytes, payloads, Frame.payload(frame), payload);
      payloads += payload;
      frame += Frame.length(frame);
    }
    RawMemory.copy(bytes, payloads, frame, headers - payloads);
  }
}
