package dev.faro.shuffle.protocol;

/**
 * The frames of a map's blocks, from a {@link Cursor} up to an end partition, which is excluded.
 * The reducer does not know their length, and verifies them by their checksums.
 *
 * @param maxSegments if positive, the range is only so many segments of the cursor's block, or
 *     fewer where that block ends
 */
public record FrameRange(long mapId, long cursor, int endPartition, int maxSegments)
    implements BlockRange {
  public FrameRange(long mapId, long cursor, int endPartition) {
    this(mapId, cursor, endPartition, 0);
  }
}
