package dev.faro.shuffle.protocol;

/**
 * Bytes of a map's device blocks, by their position among all of that map's device bytes. They have
 * no frames, so that a get can write them straight into GPU memory.
 */
public record ByteRange(long mapId, long position, long length) implements BlockRange {
  public ByteRange part(long offset, long bytes) {
    return new ByteRange(mapId, position + offset, bytes);
  }

  public long end() {
    return position + length;
  }
}
