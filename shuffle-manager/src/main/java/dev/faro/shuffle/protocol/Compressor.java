package dev.faro.shuffle.protocol;

import com.github.luben.zstd.ZstdCompressCtx;
import dev.faro.memory.RawMemory;
import java.io.IOException;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/**
 * Compresses with the libraries that Spark ships, reusing its buffers. SQL rows are first laid out
 * by {@link BytePlanes}. Not thread-safe.
 */
public final class Compressor implements AutoCloseable {
  private final Codec codec;
  private final int zstdLevel;
  private final BytePlanes layout = new BytePlanes();
  private byte[] input = {};
  private byte[] planes = {};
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
    int stored = isOn() ? compress(load(Frame.payload(frame), rawBytes), rawBytes) : rawBytes;
    if (stored >= rawBytes) {
      return Frame.finish(frame, Codec.INCOMPRESSIBLE, rawBytes, rawBytes);
    }
    copyOutput(Frame.payload(frame), stored);
    return Frame.finish(frame, codec, stored, rawBytes);
  }

  /** Returns the size that Spark's codec gives the bytes, or their raw size if that is smaller. */
  public int measure(long address, int bytes) throws IOException {
    return isOn() ? Math.min(bytes, applyCodec(load(address, bytes), bytes)) : bytes;
  }

  /** Compresses up to {@link Frame#MAX_BYTES}, and returns the result's length. */
  int compress(byte[] bytes, int length) throws IOException {
    planes = grown(planes, length + BytePlanes.HEADER_BYTES);
    return layout.encode(bytes, length, planes)
        ? applyCodec(planes, length + BytePlanes.HEADER_BYTES)
        : applyCodec(bytes, length);
  }

  /** Copies the last result to host memory. */
  void copyOutput(long address, int length) {
    RawMemory.copy(output, 0, address, length);
  }

  private byte[] load(long address, int bytes) {
    input = grown(input, bytes);
    RawMemory.copy(address, input, 0, bytes);
    return input;
  }

  /** Returns the array, or a new one if it is too short. */
  static byte[] grown(byte[] array, int length) {
    return array.length >= length ? array : new byte[length + length / 8];
  }

  private int applyCodec(byte[] bytes, int length) throws IOException {
    // More than any of the codecs' worst cases, of which Snappy's is the largest.
    output = grown(output, length + length / 5 + 1024);
    if (codec == Codec.SNAPPY) {
      return Snappy.compress(bytes, 0, length, output, 0);
    }
    if (codec == Codec.ZSTD) {
      if (zstd == null) {
        zstd = new ZstdCompressCtx().setLevel(zstdLevel);
      }
      return zstd.compressByteArray(output, 0, output.length, bytes, 0, length);
    }
    if (lz4 == null) {
      lz4 = LZ4Factory.fastestInstance().fastCompressor();
    }
    return lz4.compress(bytes, 0, length, output, 0, output.length);
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
      zstd = null;
    }
  }
}
