package dev.faro.shuffle.storage;

/** The compression ratios, compressed over raw, of some blocks or chunks. Not thread-safe. */
final class RatioSample {
  /** The largest standard deviation, relative to the mean, at which ratios count as alike. */
  private static final double MAX_RELATIVE_DEVIATION = 0.1;

  private static final double LOW_RATIO = 0.25;

  private int count;
  private long rawBytes;
  private long compressedBytes;
  private double sum;
  private double sumOfSquares;

  void add(long raw, long compressed) {
    double ratio = (double) compressed / raw;
    count++;
    rawBytes += raw;
    compressedBytes += compressed;
    sum += ratio;
    sumOfSquares += ratio * ratio;
  }

  boolean isEmpty() {
    return count == 0;
  }

  double ratio() {
    return (double) compressedBytes / rawBytes;
  }

  boolean isUniform() {
    double mean = sum / count;
    double allowed = MAX_RELATIVE_DEVIATION * mean;
    return sumOfSquares / count - mean * mean <= allowed * allowed;
  }

  /**
   * Whether the data compresses so well that a little incompressible data, which the sample can
   * easily miss, would outweigh it or make a partition skewed.
   */
  boolean isHighlyCompressible() {
    return ratio() < LOW_RATIO;
  }
}
