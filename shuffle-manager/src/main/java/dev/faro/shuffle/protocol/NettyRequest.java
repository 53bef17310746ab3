package dev.faro.shuffle.protocol;

import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import org.jspecify.annotations.Nullable;

/**
 * One range of a {@link FetchRequest}, packed into a block id, because Spark's transport carries
 * nothing else. The extra fields use bits of the id's map field that no real map id reaches:
 *
 * <pre>
 * bits     whole blocks           part of a block       byte range
 * 62, 61   1, 1                   1, 0                  0, 1
 * 40 - 60  max bytes / 64         the cursor's segment  length
 *  39       0                      1 to limit segments   0
 * 37, 38   codec                  codec                 codec
 *  0 - 36  map id                 map id                map id
 * </pre>
 *
 * A byte range has its position in the id's two partition fields. The response is the cursor of a
 * {@link FetchResponse}, as a big-endian i64, and then the bytes. If the request names a codec, it
 * is a big-endian i32 length, a whole {@link FetchResponse} of that length, and then the bytes.
 *
 * @param maxBytes for frames, either {@link #PARTIAL_BLOCK_BYTES}, or a smaller multiple of 64,
 *     which asks for whole blocks only; for a byte range, its length
 */
public record NettyRequest(int shuffleId, BlockRange range, int maxBytes, Codec codec) {
  /** The limit of a request that may start or end within a block. */
  public static final int PARTIAL_BLOCK_BYTES = 2 << 20;

  /** The only limit that a {@link FrameRange} can have here. */
  public static final int MAX_SEGMENTS = PARTIAL_BLOCK_BYTES / Frame.MAX_BYTES;

  public static final int MAX_BYTE_RANGE_BYTES = 1 << 20;
  public static final int LIMIT_UNIT_BYTES = 64;
  public static final int HEADER_BYTES = Long.BYTES;
  private static final int MAP_BITS = 37;
  private static final long LIMITS_SEGMENTS = 1L << 39;
  private static final int DETAIL_SHIFT = 40;
  private static final int DETAIL_BITS = 21;
  private static final int KIND_SHIFT = DETAIL_SHIFT + DETAIL_BITS;
  private static final int POSITION_HALF_BITS = 31;
  private static final int BYTE_RANGE = 1;
  private static final int PARTIAL_BLOCK = 2;
  private static final int WHOLE_BLOCKS = 3;

  public boolean wholeBlocks() {
    return range instanceof FrameRange && maxBytes < PARTIAL_BLOCK_BYTES;
  }

  /** {@code batch} is false under the old fetch protocol, where a range has one partition. */
  public BlockId toBlockId(boolean batch) {
    if (range instanceof ByteRange bytes) {
      return new ShuffleBlockBatchId(
          shuffleId,
          mapField(BYTE_RANGE, bytes.length()),
          (int) (bytes.position() >>> POSITION_HALF_BITS),
          (int) bytes.position() & Integer.MAX_VALUE);
    }
    FrameRange frames = (FrameRange) range;
    long map =
        wholeBlocks()
            ? mapField(WHOLE_BLOCKS, maxBytes / LIMIT_UNIT_BYTES)
            : mapField(PARTIAL_BLOCK, Cursor.segment(frames.cursor()));
    map |= frames.maxSegments() > 0 ? LIMITS_SEGMENTS : 0;
    int partition = Cursor.partition(frames.cursor());
    return batch
        ? new ShuffleBlockBatchId(shuffleId, map, partition, frames.endPartition())
        : new ShuffleBlockId(shuffleId, map, partition);
  }

  private long mapField(long kind, long detail) {
    if (range.mapId() >>> MAP_BITS != 0 || detail >>> DETAIL_BITS != 0) {
      throw new IllegalArgumentException(
          "Spark's transport cannot address "
              + range
              + "; use more partitions for so large a block");
    }
    long code = Codec.ofLinks().indexOf(codec);
    return kind << KIND_SHIFT | detail << DETAIL_SHIFT | code << MAP_BITS | range.mapId();
  }

  /** Returns null for an ordinary block id. */
  public static @Nullable NettyRequest from(BlockId id) {
    if (id instanceof ShuffleBlockBatchId batch) {
      return from(batch.shuffleId(), batch.mapId(), batch.startReduceId(), batch.endReduceId());
    }
    if (id instanceof ShuffleBlockId one) {
      return from(one.shuffleId(), one.mapId(), one.reduceId(), one.reduceId() + 1);
    }
    return null;
  }

  private static @Nullable NettyRequest from(int shuffleId, long map, int start, int end) {
    long kind = map >> KIND_SHIFT;
    int code = (int) (map >>> MAP_BITS) & 3;
    if (kind <= 0 || start < 0 || end < 0 || code >= Codec.ofLinks().size()) {
      return null;
    }
    Codec codec = Codec.ofLinks().get(code);
    long mapId = map & ((1L << MAP_BITS) - 1);
    int detail = (int) (map >>> DETAIL_SHIFT) & ((1 << DETAIL_BITS) - 1);
    if (kind == BYTE_RANGE) {
      long position = (long) start << POSITION_HALF_BITS | end;
      return new NettyRequest(shuffleId, new ByteRange(mapId, position, detail), detail, codec);
    }
    if (kind == PARTIAL_BLOCK) {
      int maxSegments = (map & LIMITS_SEGMENTS) == 0 ? 0 : MAX_SEGMENTS;
      FrameRange rest = new FrameRange(mapId, Cursor.of(start, detail), end, maxSegments);
      return new NettyRequest(shuffleId, rest, PARTIAL_BLOCK_BYTES, codec);
    }
    int maxBytes = Math.min(detail * LIMIT_UNIT_BYTES, PARTIAL_BLOCK_BYTES - LIMIT_UNIT_BYTES);
    return new NettyRequest(
        shuffleId, new FrameRange(mapId, Cursor.of(start, 0), end), maxBytes, codec);
  }
}
