package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;
import scala.Tuple3;
import scala.collection.Iterator;

/** The ranges that one scheduler has yet to request from one executor. Not thread-safe. */
final class RangeQueue {
  /** The assumed compression ratio: the driver lists compressed sizes, but memory is raw. */
  private static final int EXPANSION = 3;

  final RemoteExecutor executor;
  final Deque<PendingRange> ranges = new ArrayDeque<>();

  /** False once the executor has reported bytes that a get cannot write to this GPU. */
  boolean triesDirect = true;

  // Already counted in Spark's metrics, and not to be counted when a resumed reader refetches them.
  long blocksReported;
  long bytesReported;

  RangeQueue(RemoteExecutor executor) {
    this.executor = executor;
  }

  /**
   * Adds the blocks that the driver lists, which are in order of map and partition.
   *
   * @param mergesBlocks whether the blocks of a map may be requested as one range
   * @param maxBlockEstimate caps the driver's block sizes, which may include device bytes
   */
  void addBlocks(
      Iterator<Tuple3<BlockId, Object, Object>> blocks,
      boolean mergesBlocks,
      long maxBlockEstimate) {
    ShuffleBlockId first = null;
    int mapIndex = 0;
    int end = 0;
    int count = 0;
    long bytes = 0;
    while (blocks.hasNext()) {
      Tuple3<BlockId, Object, Object> listed = blocks.next();
      ShuffleBlockId block = (ShuffleBlockId) listed._1();
      if (first == null
          || !mergesBlocks
          || block.mapId() != first.mapId()
          || block.reduceId() < end) {
        add(first, mapIndex, end, count, bytes);
        first = block;
        mapIndex = (Integer) listed._3();
        count = 0;
        bytes = 0;
      }
      end = block.reduceId() + 1;
      count++;
      bytes += Math.min(maxBlockEstimate, (Long) listed._2());
    }
    add(first, mapIndex, end, count, bytes);
  }

  private void add(@Nullable ShuffleBlockId first, int mapIndex, int end, int count, long bytes) {
    if (first != null) {
      FrameRange range = new FrameRange(first.mapId(), Cursor.of(first.reduceId(), 0), end);
      long estimate = bytes * EXPANSION + (long) count * Frame.HEADER_BYTES;
      ranges.add(
          new PendingRange.Frames(
              range, mapIndex, count, first.reduceId() - 1, -1, estimate, true));
    }
  }

  /** Removes the first range, or only the first {@code maxBytes} of a longer byte range. */
  PendingRange take(long maxBytes) {
    PendingRange first = ranges.remove();
    if (first instanceof PendingRange.Bytes bytes && bytes.range().length() > maxBytes) {
      ranges.addFirst(bytes.after(maxBytes));
      return bytes.part(0, maxBytes);
    }
    return first;
  }

  /** Puts the ranges back at the front of the queue, in the same order. */
  void putBack(List<PendingRange> unfinished) {
    for (int i = unfinished.size() - 1; i >= 0; i--) {
      ranges.addFirst(unfinished.get(i));
    }
  }
}
