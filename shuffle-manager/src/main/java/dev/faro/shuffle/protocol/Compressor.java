package dev.faro.shuffle.protocol;

import com.github.luben.zstd.ZstdCompressCtx;
import dev.faro.memory.RawMemory;
import java.io.IOException;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** Compresses frames with the libraries that Spark ships, reusing its buffers. Not thread-safe. */
public final class Compressor implements AutoCloseable {
  private final Codec codec;
  private final int zstdLevel;
  private byte[] input = {};
  private byte[] output = {};
  private @Nullable LZ4Compressor lz4;
  private @Nullable ZstdCompressCtx zstd;

  public Compressor(Codec codec, int zstdLevel) {
    this.codec = codec;
    this.zstdLevel = zstdLevel;
  }

  public boolean isOn() {
    return codec.isCompressed();
  }

  /** Like {@link Frame#finish}, after compressing the raw payload in place if that shrinks it. */
  public int finish(long frame, int rawBytes) throws IOException {
    int stored = compress(Frame.payload(frame), rawBytes);
    if (stored >= rawBytes) {
      return Frame.finish(frame, Codec.INCOMPRESSIBLE, rawBytes, rawBytes);
    }
    RawMemory.copy(output, 0, Frame.payload(frame), stored);
    return Frame.finish(frame, codec, stored, rawBytes);
  }

  /** Returns the compressed size of the bytes, or their raw size if that is smaller. */
  public int measure(long address, int bytes) throws IOException {
    return Math.min(bytes, compress(address, bytes));
  }

  private int compress(long address, int bytes) throws IOException {
    if (!isOn()) {
      return bytes;
    }
    if (input.length < bytes) {
      input = new byte[Math.min(2 * bytes, Frame.MAX_PAYLOAD_BYTES)];
      // More than any of the codecs' worst cases, of which Snappy's is the largest.
      output = new byte[input.length + input.length / 5 + 1024];
    }
    RawMemory.copy(address, input, 0, bytes);
    if (codec == Codec.SNAPPY) {
      return Snappy.compress(input, 0, bytes, output, 0);
    }
    if (codec == Codec.ZSTD) {
      if (zstd == null) {
        zstd = new ZstdCompressCtx().setLevel(zstdLevel);
      }
      return zstd.compressByteArray(output, 0, output.length, input, 0, bytes);
    }
    if (lz4 == null) {
      lz4 = LZ4Factory.fastestInstance().fastCompressor();
    }
    return lz4.compress(input, 0, bytes, output, 0, output.length);
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
      zstd = null;
    }
  }
}
