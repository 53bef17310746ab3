package dev.faro.shuffle.protocol;

import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.jspecify.annotations.Nullable;

/**
 * Asks for bytes of device blocks over Spark's transport. As in a {@link SparkRequest}, the id's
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
public record SparkBodyRequest(int shuffleId, BodyRequest.Span span) {
  public static final int MAX_BYTES = 1 << 20;

  private static final int MAP_BITS = 40;
  private static final int MARK_BIT = 61;
  private static final int HALF_BITS = 31;

  public BlockId toBlockId() {
    long map = 1L << MARK_BIT | span.length() << MAP_BITS | span.mapId();
    return new ShuffleBlockBatchId(
        shuffleId,
        map,
        (int) (span.position() >>> HALF_BITS),
        (int) span.position() & Integer.MAX_VALUE);
  }

  /** Returns null for any other kind of block. */
  public static @Nullable SparkBodyRequest from(BlockId id) {
    if (!(id instanceof ShuffleBlockBatchId range) || range.mapId() >>> MARK_BIT != 1) {
      return null;
    }
    long length = Math.min(MAX_BYTES, (range.mapId() ^ 1L << MARK_BIT) >>> MAP_BITS);
    long position = (long) range.startReduceId() << HALF_BITS | range.endReduceId();
    return new SparkBodyRequest(
        range.shuffleId(),
        new BodyRequest.Span(range.mapId() & ((1L << MAP_BITS) - 1), position, length));
  }
}
