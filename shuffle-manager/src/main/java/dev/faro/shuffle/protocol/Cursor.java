package dev.faro.shuffle.protocol;

/**
 * A position in one map's frames, packed in a {@code long}: a partition, and a segment of its
 * block. A <em>segment</em> is one or more whole frames of a block, of at most {@link
 * Frame#MAX_BYTES} together. It is the unit of indexing and of transfer. A cursor is valid in every
 * tier and on every route.
 */
public final class Cursor {
  /** In a response: nothing is left of the range. */
  public static final long END = -1;

  /** In a response: the executor does not have that output, or it is corrupt. */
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
