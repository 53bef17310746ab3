package dev.faro.shuffle.protocol;

import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;

/**
 * Asks for one slice over Spark's transport, which carries nothing but block ids. What else there
 * is to say goes in the id's map field, in bits that no real map id reaches:
 *
 * <pre>
 * 62       set
 * 61       set if only whole blocks are wanted
 * 40 - 60  if so, the limit in units of 64 bytes; else the cursor's segment
 *  0 - 39  the map id
 * </pre>
 *
 * The answer is the cursor to go on from, as a big-endian i64, and then the frames.
 *
 * @param wholeBlocks if not, the limit is {@link #PARTIAL_LIMIT_BYTES}
 */
public record NettyRequest(
    int shuffleId, FetchRequest.Slice slice, boolean wholeBlocks, int limitBytes) {
  public static final int PARTIAL_LIMIT_BYTES = 2 << 20;
  public static final int HEADER_BYTES = Long.BYTES;

  private static final int LIMIT_UNIT_BYTES = 64;
  private static final int MAP_BITS = 40;
  private static final int DETAIL_BITS = 21;
  private static final long WHOLE_BLOCKS = 1L << 61;
  private static final long MARK = 1L << 62;

  /** For a slice that starts at a block's start. The limit is rounded up. */
  public static NettyRequest ofWholeBlocks(
      int shuffleId, FetchRequest.Slice slice, int limitBytes) {
    int rounded = (limitBytes + LIMIT_UNIT_BYTES - 1) & -LIMIT_UNIT_BYTES;
    return new NettyRequest(shuffleId, slice, true, rounded);
  }

  public static NettyRequest ofAnyPart(int shuffleId, FetchRequest.Slice slice) {
    return new NettyRequest(shuffleId, slice, false, PARTIAL_LIMIT_BYTES);
  }

  /** {@code ranges} is false under the old fetch protocol, where a slice has one partition. */
  public BlockId toBlockId(boolean ranges) {
    long detail = wholeBlocks ? limitBytes / LIMIT_UNIT_BYTES : Cursor.segment(slice.cursor());
    if (slice.mapId() >>> MAP_BITS != 0 || detail >>> DETAIL_BITS != 0) {
      throw new IllegalArgumentException(
          "Spark's transport cannot address "
              + slice
              + "; use more partitions for so large a block");
    }
    long map = MARK | (wholeBlocks ? WHOLE_BLOCKS : 0) | detail << MAP_BITS | slice.mapId();
    int partition = Cursor.partition(slice.cursor());
    return ranges
        ? new ShuffleBlockBatchId(shuffleId, map, partition, slice.endPartition())
        : new ShuffleBlockId(shuffleId, map, partition);
  }

  /** Returns null for any block of the sort shuffle's. */
  public static @Nullable NettyRequest from(BlockId id) {
    if (id instanceof ShuffleBlockBatchId range) {
      return from(range.shuffleId(), range.mapId(), range.startReduceId(), range.endReduceId());
    }
    if (id instanceof ShuffleBlockId one) {
      return from(one.shuffleId(), one.mapId(), one.reduceId(), one.reduceId() + 1);
    }
    return null;
  }

  private static @Nullable NettyRequest from(int shuffleId, long map, int start, int end) {
    if ((map & MARK) == 0 || start < 0) {
      return null;
    }
    long mapId = map & ((1L << MAP_BITS) - 1);
    int detail = (int) (map >>> MAP_BITS) & ((1 << DETAIL_BITS) - 1);
    if ((map & WHOLE_BLOCKS) == 0) {
      return ofAnyPart(shuffleId, new FetchRequest.Slice(mapId, Cursor.of(start, detail), end));
    }
    int limit = Math.min(detail * LIMIT_UNIT_BYTES, FetchRequest.MAX_WINDOW_BYTES);
    return ofWholeBlocks(shuffleId, new FetchRequest.Slice(mapId, Cursor.of(start, 0), end), limit);
  }
}
