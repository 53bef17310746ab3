package dev.faro.shuffle.storage;

import java.util.Arrays;

/** The lengths of the frames that a map has written, by block. Not thread-safe. */
final class FrameIndex {
  private final long[] rawBytes;
  private final long[] storedBytes;
  private final int[] counts;

  /** Each block's frames form a linked list through the two arrays below, from last to first. */
  private final int[] lastFrame;

  private int[] previousFrame = new int[64];
  private int[] frameBytes = new int[64];
  private int frames;
  private long totalRawBytes;

  FrameIndex(int partitions) {
    rawBytes = new long[partitions];
    storedBytes = new long[partitions];
    counts = new int[partitions];
    lastFrame = new int[partitions];
  }

  /** Records a block's next frame, with its payload's length before and after any compression. */
  void add(int partition, int raw, int stored) {
    if (frames == frameBytes.length) {
      previousFrame = Arrays.copyOf(previousFrame, 2 * frames);
      frameBytes = Arrays.copyOf(frameBytes, 2 * frames);
    }
    previousFrame[frames] = lastFrame[partition];
    frameBytes[frames] = raw;
    lastFrame[partition] = frames++;
    counts[partition]++;
    rawBytes[partition] += raw;
    storedBytes[partition] += stored;
    totalRawBytes += raw;
  }

  int partitions() {
    return counts.length;
  }

  int frames() {
    return frames;
  }

  int frames(int partition) {
    return counts[partition];
  }

  long nonEmptyBlocks() {
    return Arrays.stream(counts).filter(count -> count > 0).count();
  }

  long rawBytes() {
    return totalRawBytes;
  }

  long rawBytes(int partition) {
    return rawBytes[partition];
  }

  long storedBytes(int partition) {
    return storedBytes[partition];
  }

  /** Returns where each frame starts in the uncompressed block, and then the block's length. */
  long[] offsets(int partition) {
    long[] offsets = new long[counts[partition] + 1];
    offsets[counts[partition]] = rawBytes[partition];
    int frame = lastFrame[partition];
    for (int sequence = counts[partition] - 1; sequence >= 0; sequence--) {
      offsets[sequence] = offsets[sequence + 1] - frameBytes[frame];
      frame = previousFrame[frame];
    }
    return offsets;
  }
}
