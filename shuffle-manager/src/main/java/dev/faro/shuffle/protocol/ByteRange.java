package dev.faro.shuffle.protocol;

/** Bytes among one map's bodies. */
public record ByteRange(long mapId, long position, long length) {
  public ByteRange part(long offset, long bytes) {
    return new ByteRange(mapId, position + offset, bytes);
  }

  public long end() {
    return position + length;
  }
}
