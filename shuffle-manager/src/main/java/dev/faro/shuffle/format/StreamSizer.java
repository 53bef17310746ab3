package dev.faro.shuffle.format;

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
  /** The default block size of Spark's LZ4 and Snappy streams. */
  private static final int DEFAULT_CHUNK_BYTES = 32 << 10;

  private static final int LZ4_HEADER_BYTES = 21;
  private static final int SNAPPY_STREAM_HEADER_BYTES = 16;
  private static final int SNAPPY_CHUNK_HEADER_BYTES = 4;
  private static final int ZSTD_CHUNK_BYTES = 128 << 10;

  /** At its default level, zstd finds matches in the last 512 KiB. */
  private static final int ZSTD_HISTORY_CHUNKS = 3;

  private final Codec codec;
  private final int zstdLevel;
  private final Compressor compressor;
  private final Scratch zstdOutput = new Scratch(ZSTD_CHUNK_BYTES);
  private @Nullable ZstdCompressCtx zstd;

  /** The codec must be one that compresses. */
  public StreamSizer(Codec codec, int zstdLevel) {
    this.codec = codec;
    this.zstdLevel = zstdLevel;
    this.compressor = new Compressor(codec, zstdLevel);
  }

  public int chunkBytes() {
    return codec == Codec.ZSTD ? ZSTD_CHUNK_BYTES : DEFAULT_CHUNK_BYTES;
  }

  /** How many of the chunks before it affect the compressed size of a chunk. */
  public int historyChunks() {
    return codec == Codec.ZSTD ? ZSTD_HISTORY_CHUNKS : 0;
  }

  /** What a stream writes besides its chunks: LZ4's end mark, or Snappy's header. */
  public int overheadBytes() {
    return switch (codec) {
      case LZ4 -> LZ4_HEADER_BYTES;
      case SNAPPY -> SNAPPY_STREAM_HEADER_BYTES;
      default -> 0;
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
