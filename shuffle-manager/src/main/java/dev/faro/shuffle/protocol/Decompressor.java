package dev.faro.shuffle.protocol;

import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import dev.faro.memory.RawMemory;
import java.io.IOException;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** Undoes {@link Compressor}, reusing its buffers. Not thread-safe. */
public final class Decompressor implements AutoCloseable {
  private final BytePlanes layout = new BytePlanes();
  private byte[] input = {};
  private byte[] output = {};
  private @Nullable LZ4SafeDecompressor lz4;
  private @Nullable ZstdDecompressCtx zstd;

  /** Decompresses an intact frame's payload into an array that is valid until the next call. */
  public byte[] decompress(long frame) throws IOException {
    return decompress(
        Frame.codec(frame), Frame.payload(frame), Frame.storedBytes(frame), Frame.rawBytes(frame));
  }

  /**
   * Takes any bytes. Rows that were laid out by byte plane are recognised by their extra header.
   */
  byte[] decompress(Codec codec, long address, int stored, int raw) throws IOException {
    int withPlanes = raw + BytePlanes.HEADER_BYTES;
    input = Compressor.grown(input, Math.max(stored, raw));
    output = Compressor.grown(output, withPlanes);
    RawMemory.copy(address, input, 0, stored);
    int length;
    try {
      length = applyCodec(codec, stored, withPlanes);
    } catch (LZ4Exception | ZstdException e) {
      throw new IOException("A block does not decompress: " + e.getMessage(), e);
    }
    if (length == withPlanes) {
      // The compressed bytes are no longer needed, so their array takes the rows.
      byte[] rows = input;
      layout.decode(output, raw, rows);
      return rows;
    }
    if (length != raw) {
      throw new IOException(
          "A block does not decompress to the " + raw + " bytes that it declares");
    }
    return output;
  }

  private int applyCodec(Codec codec, int stored, int maxBytes) throws IOException {
    if (codec == Codec.SNAPPY) {
      // Snappy does not check the bounds of its output.
      int declared = Snappy.uncompressedLength(input, 0, stored);
      return declared >= 0 && declared <= maxBytes
          ? Snappy.uncompress(input, 0, stored, output, 0)
          : declared;
    }
    if (codec == Codec.ZSTD) {
      if (zstd == null) {
        zstd = new ZstdDecompressCtx();
      }
      return zstd.decompressByteArray(output, 0, maxBytes, input, 0, stored);
    }
    if (lz4 == null) {
      lz4 = LZ4Factory.fastestInstance().safeDecompressor();
    }
    return lz4.decompress(input, 0, stored, output, 0, maxBytes);
  }

  @Override
  public void close() {
    if (zstd != null) {
      zstd.close();
      zstd = null;
    }
  }
}
