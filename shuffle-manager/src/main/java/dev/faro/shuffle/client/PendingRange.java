package dev.faro.shuffle.client;

import dev.faro.memory.Target;
import dev.faro.shuffle.protocol.BlockRange;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FrameRange;

/** A range that a reader has yet to receive, with what it needs to verify and deliver it. */
sealed interface PendingRange {
  BlockRange range();

  /** The map's index in its stage, for Spark's report of a failed fetch. */
  int mapIndex();

  /** The partition that is being read, for the same report. */
  int partition();

  /** Only sizes fetches, since the sizes that the driver lists are inexact. */
  long estimatedBytes();

  /** Whether it starts within a block, whose earlier frames have been delivered. */
  default boolean isWithinBlock() {
    return false;
  }

  /**
   * Frames of one map.
   *
   * @param blocksLeft how many of the blocks that the driver lists have not begun
   * @param lastPartition that of the last frame received; at first, one less than the first
   * @param nextSequence what the next frame has if it continues that block; at first, -1
   */
  record Frames(
      FrameRange range,
      int mapIndex,
      int blocksLeft,
      int lastPartition,
      int nextSequence,
      long estimatedBytes)
      implements PendingRange {
    @Override
    public int partition() {
      return Cursor.partition(range.cursor());
    }

    @Override
    public boolean isWithinBlock() {
      return Cursor.segment(range.cursor()) > 0;
    }

    /** Whether it includes that block, or the rest of it. */
    boolean covers(long mapId, int partition) {
      return mapId == range.mapId() && partition >= partition() && partition < range.endPartition();
    }
  }

  /** Bytes of device blocks, and the GPU memory that they go to. */
  record Bytes(ByteRange range, int mapIndex, int partition, Target target)
      implements PendingRange {
    @Override
    public long estimatedBytes() {
      return range.length();
    }

    Bytes part(long offset, long bytes) {
      return new Bytes(range.part(offset, bytes), mapIndex, partition, target.part(offset, bytes));
    }

    Bytes after(long offset) {
      return part(offset, range.length() - offset);
    }
  }
}
