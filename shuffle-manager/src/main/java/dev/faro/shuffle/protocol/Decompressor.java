package dev.faro.shuffle.protocol;

import com.github.luben.zstd.ZstdDecompressCtx;
import dev.faro.memory.RawMemory;
import java.io.IOException;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** Undoes {@link Compressor}, reusing its buffers. Not thread-safe. */
public final class Decompressor implements AutoCloseable {
  private byte[] input = {};
  private byte[] output = {};
  private @Nullable LZ4SafeDecompressor lz4;
  private @Nullable ZstdDecompressCtx zstd;

  /** Decompresses an intact frame's payload into an array that is valid until the next call. */
  public byte[] decompress(long frame) throws IOException {
    int stored = Frame.storedBytes(frame);
    int raw = Frame.rawBytes(frame);
    if (output.length < raw) {
      output = new byte[Math.min(2 * raw, Frame.MAX_PAYLOAD_BYTES)];
      input = new byte[output.length];
    }
    RawMemory.copy(Frame.payload(frame), input, 0, stored);
    if (decompress(Frame.codec(frame), stored, raw) != raw) {
      throw new IOException(
          "A frame does not decompress to the " + raw + " bytes that it declares");
    }
    return output;
  }

  private int decompress(Codec codec, int stored, int raw) throws IOException {
    if (codec == Codec.SNAPPY) {
      // Snappy does not check the bounds of its output.
      int declared = Snappy.uncompressedLength(input, 0, stored);
      return declared == raw ? Snappy.uncompress(input, 0, stored, output, 0) : declared;
    }
    if (codec == Codec.ZSTD) {
      if (zstd == null) {
        zstd = new ZstdDecompressCtx();
      }
      return zstd.decompressByteArray(output, 0, raw, input, 0, stored);
    }
    if (lz4 == null) {
      lz4 = LZ4Factory.fastestInstance().safeDecompressor();
    }
    return lz4.decompress(input, 0, stored, output, 0, raw);
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
      zstd = null;
    }
  }
}
