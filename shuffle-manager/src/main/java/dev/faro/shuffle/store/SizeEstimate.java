package dev.faro.shuffle.store;

import dev.faro.shuffle.format.Compressor;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Estimates the compressed size of each block from a sample. Adaptive execution plans with these
 * sizes, so raw ones would change plans and the number of output files. Not thread-safe.
 */
final class SizeEstimate {
  /** The block size of Spark's codec streams. */
  private static final int SAMPLE_BYTES = 32 << 10;

  /** What the default codec's stream adds to a block. */
  private static final int FRAMING_BYTES = 42;

  private static final int BYTES_PER_SAMPLED_BYTE = 128;

  private final Compressor compressor;
  private final long[] rawBytes;
  private long @Nullable [] exact;
  private long totalBytes;
  private long sampledBytes;
  private long compressedBytes;

  SizeEstimate(int partitions, Compressor compressor) {
    this.compressor = compressor;
    this.rawBytes = new long[partitions];
  }

  void add(int partition, long payload, int bytes) throws IOException {
    rawBytes[partition] += bytes;
    totalBytes += bytes;
    if (sampledBytes * BYTES_PER_SAMPLED_BYTE < totalBytes) {
      int sample = Math.min(bytes, SAMPLE_BYTES);
      sampledBytes += sample;
      compressedBytes += compressor.measure(payload, sample);
    }
  }

  /** Adds bytes that no shuffle would compress. */
  void addExact(int partition, long bytes) {
    if (exact == null) {
      exact = new long[rawBytes.length];
    }
    exact[partition] += bytes;
  }

  long exactBytes() {
    return exact == null ? 0 : Arrays.stream(exact).sum();
  }

  long totalBytes() {
    return totalBytes;
  }

  long[] sizes() {
    double ratio = (double) compressedBytes / Math.max(1, sampledBytes);
    int framing = compressor.isOn() ? FRAMING_BYTES : 0;
    long[] sizes = new long[rawBytes.length];
    for (int partition = 0; partition < sizes.length; partition++) {
      if (rawBytes[partition] > 0) {
        sizes[partition] = (long) Math.ceil(rawBytes[partition] * ratio) + framing;
        sizes[partition] += exact == null ? 0 : exact[partition];
      }
    }
    return sizes;
  }
}
