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

  /** The partition that is being read, for Spark's report of a failed fetch. */
  int partition();

  /** An estimate, used only to size fetches, since the driver's block sizes are inexact. */
  long estimatedBytes();

  /** Whether it starts within a block, whose earlier frames have been delivered. */
  default boolean isWithinBlock() {
    return false;
  }

  /**
   * Frames of one map.
   *
   * @param blocksLeft how many of the blocks that the driver lists have not begun
   * @param lastPartition the last received frame's partition; initially the start minus one
   * @param nextSequence the sequence number that would continue that block; initially -1
   * @param isAsListed whether the estimate is still the one made from the driver's sizes
   */
  record Frames(
      FrameRange range,
      int mapIndex,
      int blocksLeft,
      int lastPartition,
      int nextSequence,
      long estimatedBytes,
      boolean isAsListed)
      implements PendingRange {
    @Override
    public int partition() {
      return Cursor.partition(range.cursor());
    }

    @Override
    public boolean isWithinBlock() {
      return Cursor.segment(range.cursor()) > 0;
    }

    /** Whether the range includes the given block, or the rest of it. */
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
