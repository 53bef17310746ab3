package dev.faro.shuffle.metrics;

/**
 * Measures how far single shuffles outgrow this executor's pools. Any thread may call.
 *
 * <p>Spark frees shuffles late, so neither a full pool nor an eviction shows that a pool is too
 * small, and totals grow for ever. Output is put down to the newest shuffle that has had a map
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
      settle();
      this.shuffleId = shuffleId;
      this.deviceBlocks = deviceBlocks;
      diskAtStart = Counter.WRITE_DISK.value();
      writtenAtStart = written();
      uncompressed = 0;
    }
  }

  /** The counters have a file's size after compression, but a pool would have to hold it raw. */
  synchronized void mapEnds(long uncompressedBytes) {
    uncompressed += uncompressedBytes;
  }

  /** The most that one shuffle of records wrote straight to disk, before compression. */
  synchronized long mostOnDiskBytes() {
    settle();
    return mostOnDisk;
  }

  /** The most that one shuffle of device blocks wrote, to whatever tier. */
  synchronized long mostDeviceBlockBytes() {
    settle();
    return mostDeviceBlocks;
  }

  private void settle() {
    long onDisk = Counter.WRITE_DISK.value() - diskAtStart;
    long all = written() - writtenAtStart;
    if (deviceBlocks) {
      mostDeviceBlocks = Math.max(mostDeviceBlocks, all);
    } else if (shuffleId >= 0 && onDisk > 0) {
      mostOnDisk = Math.max(mostOnDisk, Math.max(onDisk, uncompressed - (all - onDisk)));
    }
  }

  /** All map output so far. */
  static long written() {
    return Counter.WRITE_HOST.value()
        + Counter.WRITE_DEVICE.value()
        + Counter.WRITE_MANAGED.value()
        + Counter.WRITE_DISK.value();
  }
}
