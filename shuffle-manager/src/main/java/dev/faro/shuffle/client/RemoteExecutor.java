package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.transport.PeerAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;
import scala.Tuple3;
import scala.collection.Iterator;

/** One executor, and what one reader has yet to ask of it. Not thread-safe. */
final class RemoteExecutor {
  /** The driver's sizes are for compressed bytes, and memory holds raw ones. */
  private static final int EXPANSION = 3;

  /** The driver's own object: the scheduler compares it when a fetch fails. */
  final BlockManagerId location;

  /** Null where Spark has migrated files to. */
  final @Nullable ExecutorAddress card;

  final @Nullable PeerAddress address;
  final Deque<PendingRange> unasked = new ArrayDeque<>();

  // Spark's metrics already include so much of what is left, since it is fetched a second time.
  long blocksReported;
  long bytesReported;

  /**
   * Takes the blocks that the driver lists, in order of map and partition.
   *
   * @param ranges whether a map's blocks may be asked for together
   * @param maxBlockGuess for blocks whose listed sizes count more than their frames
   */
  RemoteExecutor(
      BlockManagerId location,
      Iterator<Tuple3<BlockId, Object, Object>> blocks,
      boolean ranges,
      long maxBlockGuess) {
    this.location = location;
    this.card = ExecutorAddress.read(location);
    this.address = card == null ? null : card.address();
    ShuffleBlockId first = null;
    int mapIndex = 0;
    int end = 0;
    int count = 0;
    long bytes = 0;
    while (blocks.hasNext()) {
      Tuple3<BlockId, Object, Object> listed = blocks.next();
      ShuffleBlockId block = (ShuffleBlockId) listed._1();
      if (first == null || !ranges || block.mapId() != first.mapId() || block.reduceId() < end) {
        add(first, mapIndex, end, count, bytes);
        first = block;
        mapIndex = (Integer) listed._3();
        count = 0;
        bytes = 0;
      }
      end = block.reduceId() + 1;
      count++;
      bytes += Math.min(maxBlockGuess, (Long) listed._2());
    }
    add(first, mapIndex, end, count, bytes);
  }

  private void add(@Nullable ShuffleBlockId first, int mapIndex, int end, int count, long bytes) {
    if (first != null) {
      var slice = new FetchRequest.Slice(first.mapId(), Cursor.of(first.reduceId(), 0), end);
      long guess = bytes * EXPANSION + (long) count * Frame.HEADER_BYTES;
      unasked.add(new PendingRange(slice, mapIndex, count, first.reduceId() - 1, -1, guess));
    }
  }

  boolean is(String executorId) {
    return location.executorId().equals(executorId);
  }

  /** Puts them first, in the same order. */
  void putBack(List<PendingRange> remainders) {
    for (int i = remainders.size() - 1; i >= 0; i--) {
      unasked.addFirst(remainders.get(i));
    }
  }
}
