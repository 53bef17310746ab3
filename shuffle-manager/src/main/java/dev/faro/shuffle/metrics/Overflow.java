package dev.faro.shuffle.metrics;

/**
 * Measures how far single shuffles outgrow this executor's pools. Thread-safe.
 *
 * <p>Spark frees shuffles late, so neither a full pool nor an eviction shows that a pool is too
 * small, and totals grow for ever. Output is attributed to the newest shuffle that has had a map
 * here.
 */
final class Overflow {
  private int shuffleId = -1;
  private boolean deviceBlocks;
  private long diskAtStart;
  private long writtenAtStart;
  private long uncompressed;
  private long mostOnDisk;
  private long mostDeviceBlocks;

  synchronized void mapStarts(int shuffleId, boolean deviceBlocks) {
    if (shuffleId > this.shuffleId) {
      updatePeaks();
      this.shuffleId = shuffleId;
      this.deviceBlocks = deviceBlocks;
      diskAtStart = Counter.WRITE_DISK.value();
      writtenAtStart = written();
      uncompressed = 0;
    }
  }

  /** Adds a map's uncompressed size, which a pool would need; the disk counter is compressed. */
  synchronized void mapEnds(long uncompressedBytes) {
    uncompressed += uncompressedBytes;
  }

  /** The most that one shuffle of records wrote straight to disk, before compression. */
  synchronized long mostOnDiskBytes() {
    updatePeaks();
    return mostOnDisk;
  }

  /** The most that one shuffle of device blocks wrote, to whatever tier. */
  synchronized long mostDeviceBlockBytes() {
    updatePeaks();
    return mostDeviceBlocks;
  }

  private void updatePeaks() {
    long onDisk = Counter.WRITE_DISK.value() - diskAtStart;
    long all = written() - writtenAtStart;
    if (deviceBlocks) {
      mostDeviceBlocks = Math.max(mostDeviceBlocks, all);
    } else if (shuffleId >= 0 && onDisk > 0) {
      mostOnDisk = Math.max(mostOnDisk, Math.max(onDisk, uncompressed - (all - onDisk)));
    }
  }

  /** Returns the bytes of map output written so far, to all tiers. */
  static long written() {
    return Counter.WRITE_HOST.value()
        + Counter.WRITE_DEVICE.value()
        + Counter.WRITE_MANAGED.value()
        + Counter.WRITE_DISK.value();
  }
}
