package dev.faro.shuffle.protocol;

/**
 * The frames of a map's blocks, from a {@link Cursor} up to an end partition, which is excluded.
 * The reducer does not know their length, and verifies them by their checksums.
 */
public record FrameRange(long mapId, long cursor, int endPartition) implements BlockRange {}
