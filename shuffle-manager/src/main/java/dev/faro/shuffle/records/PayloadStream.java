package dev.faro.shuffle.records;

import dev.faro.shuffle.client.FetchScheduler;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/**
 * The payloads of a reader's frames, one after another. Only the consuming thread may read it.
 * Serializers may close it as they like; {@link #release} really ends it, from any thread. After a
 * failure to fetch or to decompress, every later read repeats that failure.
 *
 * <p>Small reads go through a buffer on the heap. They therefore need no lock, although another
 * thread may free the receive buffers at any time.
 */
public final class PayloadStream extends InputStream {
  private static final int BUFFER_BYTES = 4096;

  private final PayloadSource source;
  private final int[] number = new int[1];
  private final byte[] buffer = new byte[BUFFER_BYTES];
  private int position;
  private int limit;

  /** With {@code endsWithEachBlock}, each block ends in EOF until {@link #nextBlock} is called. */
  public PayloadStream(FetchScheduler scheduler, boolean endsWithEachBlock) {
    this.source = new PayloadSource(scheduler, endsWithEachBlock);
  }

  void readAhead() {
    source.readAhead();
  }

  /** Steps to the start of the next block, and returns whether there is one. */
  boolean nextBlock() throws IOException {
    position = limit;
    return source.nextBlock();
  }

  public boolean hasMore() throws IOException {
    // Do not refill the buffer here, because the last row may still point into it.
    return position < limit || source.hasMore();
  }

  private boolean fill() throws IOException {
    limit = source.read(buffer, Platform.BYTE_ARRAY_OFFSET, BUFFER_BYTES);
    position = 0;
    return limit > 0;
  }

  /** Reads four bytes in the machine's order. */
  int readInt() throws IOException {
    if (limit - position < Integer.BYTES) {
      readFully(number, Platform.INT_ARRAY_OFFSET, Integer.BYTES);
      return number[0];
    }
    int value = Platform.getInt(buffer, (long) Platform.BYTE_ARRAY_OFFSET + position);
    position += Integer.BYTES;
    return value;
  }

  /**
   * Reads a row without copying it, if it lies in the buffer, and returns whether it did. The row
   * is valid until the next read.
   */
  boolean pointTo(UnsafeRow row, int length) {
    if (length < 0 || length > limit - position) {
      return false;
    }
    row.pointTo(buffer, (long) Platform.BYTE_ARRAY_OFFSET + position, length);
    position += length;
    return true;
  }

  /** Reads into an array that has room for it, addressed as by {@link Platform}. */
  void readFully(Object target, long targetOffset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      int step = readSome(target, targetOffset + done, length - done);
      if (step == 0) {
        throw new EOFException("A shuffle block ends within a record");
      }
      done += step;
    }
  }

  /** Returns how many bytes it read, which is zero only at the end. */
  private int readSome(Object target, long targetOffset, int length) throws IOException {
    if (position == limit) {
      // Large reads bypass the buffer, since taking the lock costs little beside the copy.
      if (length >= BUFFER_BYTES / 2) {
        return source.read(target, targetOffset, length);
      }
      fill();
    }
    int step = Math.min(length, limit - position);
    Platform.copyMemory(
        buffer, (long) Platform.BYTE_ARRAY_OFFSET + position, target, targetOffset, step);
    position += step;
    return step;
  }

  @Override
  public int read() throws IOException {
    return position < limit || fill() ? buffer[position++] & 0xff : -1;
  }

  @Override
  public int read(byte[] bytes, int start, int length) throws IOException {
    Objects.checkFromIndexSize(start, length, bytes.length);
    if (length == 0) {
      return 0;
    }
    int step = readSome(bytes, (long) Platform.BYTE_ARRAY_OFFSET + start, length);
    return step == 0 ? -1 : step;
  }

  @Override
  public int available() {
    return limit - position;
  }

  void release() {
    source.release();
  }
}
