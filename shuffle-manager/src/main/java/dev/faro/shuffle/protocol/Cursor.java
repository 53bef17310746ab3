package dev.faro.shuffle.protocol;

/**
 * A place in one map's output, packed in a {@code long}: a partition, and a segment of its block. A
 * <em>segment</em> is one or more whole frames of a block, of at most {@link Frame#MAX_BYTES}
 * together. It is the unit of the index and of transfer. A cursor stays valid when output moves to
 * disk.
 */
public final class Cursor {
  /** Nothing is left of the partitions that were asked for. */
  public static final long END = -1;

  /** The owner does not have that map's output. */
  public static final long MISSING = -2;

  private Cursor() {}

  public static long of(int partition, int segment) {
    return (long) partition << 32 | segment;
  }

  public static int partition(long cursor) {
    return (int) (cursor >>> 32);
  }

  public static int segment(long cursor) {
    return (int) cursor;
  }
}
