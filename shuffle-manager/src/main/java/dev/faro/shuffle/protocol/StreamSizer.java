package dev.faro.shuffle.protocol;

import com.github.luben.zstd.EndDirective;
import com.github.luben.zstd.ZstdCompressCtx;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Counts the bytes that one of Spark's codec streams would write. Those streams compress their
 * input in chunks of a fixed size. This class does the same but reuses its buffers, because opening
 * a real stream costs more than compressing a small block. Not thread-safe.
 */
public final class StreamSizer implements AutoCloseable {
  private static final int MIN_CHUNK_BYTES = 64;
  private static final int LZ4_HEADER_BYTES = 21;
  private static final int SNAPPY_STREAM_HEADER_BYTES = 16;
  private static final int SNAPPY_CHUNK_HEADER_BYTES = 4;
  private static final int ZSTD_END_MARK_BYTES = 3;
  private static final int ZSTD_CHUNK_BYTES = 128 << 10;

  /** At its default level, zstd finds matches in the last 512 KiB. */
  private static final int ZSTD_HISTORY_CHUNKS = 3;

  private final Codec codec;
  private final int zstdLevel;
  private final int chunkBytes;
  private final Compressor compressor;
  private final Scratch zstdOutput = new Scratch(ZSTD_CHUNK_BYTES);
  private @Nullable ZstdCompressCtx zstd;

  /**
   * @param codec one that compresses
   * @param blockBytes the block size of LZ4 or Snappy. Both look back only 64 KiB, so blocks beyond
   *     a frame's length compress no better and are treated as that long.
   */
  public StreamSizer(Codec codec, int zstdLevel, long blockBytes) {
    this.codec = codec;
    this.zstdLevel = zstdLevel;
    this.chunkBytes =
        codec == Codec.ZSTD
            ? ZSTD_CHUNK_BYTES
            : (int) Math.max(MIN_CHUNK_BYTES, Math.min(blockBytes, Frame.MAX_PAYLOAD_BYTES));
    this.compressor = new Compressor(codec, zstdLevel);
  }

  public int chunkBytes() {
    return chunkBytes;
  }

  /** How many of the chunks before it affect the compressed size of a chunk. */
  public int historyChunks() {
    return codec == Codec.ZSTD ? ZSTD_HISTORY_CHUNKS : 0;
  }

  /** What a stream writes besides its chunks: an end mark, or Snappy's header. */
  public int overheadBytes() {
    return switch (codec) {
      case LZ4 -> LZ4_HEADER_BYTES;
      case SNAPPY -> SNAPPY_STREAM_HEADER_BYTES;
      default -> ZSTD_END_MARK_BYTES;
    };
  }

  /** Starts a new stream. */
  public void restart() {
    if (zstd != null) {
      zstd.reset();
      zstd.setLevel(zstdLevel);
    }
  }

  /** Adds the stream's next chunk, and returns its compressed size with its header. */
  public int addChunk(long address, int bytes) throws IOException {
    if (codec == Codec.ZSTD) {
      return addToZstd(RawMemory.view(address, bytes));
    }
    return compressor.measure(address, bytes)
        + (codec == Codec.LZ4 ? LZ4_HEADER_BYTES : SNAPPY_CHUNK_HEADER_BYTES);
  }

  /** Streams as Spark does, because zstd picks other parameters for input of a known length. */
  private int addToZstd(ByteBuffer chunk) throws IOException {
    if (zstd == null) {
      zstd = new ZstdCompressCtx().setLevel(zstdLevel);
    }
    ByteBuffer output = RawMemory.view(zstdOutput.address(), ZSTD_CHUNK_BYTES);
    int written = 0;
    boolean flushed;
    do {
      flushed = zstd.compressDirectByteBufferStream(output.clear(), chunk, EndDirective.FLUSH);
      written += output.position();
    } while (!flushed);
    return written;
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
      zstd = null;
    }
    zstdOutput.close();
    compressor.close();
  }
}
