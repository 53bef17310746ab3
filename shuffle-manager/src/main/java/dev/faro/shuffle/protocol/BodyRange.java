package dev.faro.shuffle.protocol;

/** Bytes among one map's bodies. */
public record BodyRange(long mapId, long position, long length) {
  public BodyRange part(long offset, long bytes) {
    return new BodyRange(mapId, position + offset, bytes);
  }

  public long end() {
    return position + length;
  }
}
