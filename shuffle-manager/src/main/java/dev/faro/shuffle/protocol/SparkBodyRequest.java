package dev.faro.shuffle.protocol;

import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.jspecify.annotations.Nullable;

/**
 * Asks for bytes of device blocks over Spark's transport. As in a {@link NettyRequest}, the id's
 * map field says what kind it is, and the position takes the place of the two partitions:
 *
 * <pre>
 * 62       clear
 * 61       set
 * 40 - 60  the length
 *  0 - 39  the map id
 * </pre>
 *
 * The answer is a {@link BodyRequest.Outcome}, and then the bytes.
 */
public record SparkBodyRequest(int shuffleId, ByteRange range) {
  public static final int MAX_BYTES = 1 << 20;

  private static final int MAP_BITS = 40;
  private static final int MARK_BIT = 61;
  private static final int HALF_BITS = 31;

  public BlockId toBlockId() {
    long map = 1L << MARK_BIT | range.length() << MAP_BITS | range.mapId();
    return new ShuffleBlockBatchId(
        shuffleId,
        map,
        (int) (range.position() >>> HALF_BITS),
        (int) range.position() & Integer.MAX_VALUE);
  }

  /** Returns null for any other kind of block. */
  public static @Nullable SparkBodyRequest from(BlockId id) {
    if (!(id instanceof ShuffleBlockBatchId batch) || batch.mapId() >>> MARK_BIT != 1) {
      return null;
    }
    long length = Math.min(MAX_BYTES, (batch.mapId() ^ 1L << MARK_BIT) >>> MAP_BITS);
    long position = (long) batch.startReduceId() << HALF_BITS | batch.endReduceId();
    return new SparkBodyRequest(
        batch.shuffleId(), new ByteRange(batch.mapId() & ((1L << MAP_BITS) - 1), position, length));
  }
}
