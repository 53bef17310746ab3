package dev.faro.shuffle.format;

/**
 * A place in one map's output, packed in a {@code long}: a partition, and a span of its block. A
 * <em>span</em> is one or more whole pieces of a block, of at most {@link Piece#MAX_BYTES}
 * together. It is the unit of the index and of transfer. A cursor stays valid when output moves to
 * disk.
 */
public final class Cursor {
  /** Nothing is left of the partitions that were asked for. */
  public static final long END = -1;

  /** The owner does not have that map's output. */
  public static final long MISSING = -2;

  private Cursor() {}

  public static long of(int partition, int span) {
    return (long) partition << 32 | span;
  }

  public static int partition(long cursor) {
    return (int) (cursor >>> 32);
  }

  public static int span(long cursor) {
    return (int) cursor;
  }
}
