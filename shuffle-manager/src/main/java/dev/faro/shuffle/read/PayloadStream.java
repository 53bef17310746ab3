package dev.faro.shuffle.read;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.shuffle.fetch.Fetcher;
import dev.faro.shuffle.fetch.Pieces;
import dev.faro.shuffle.fetch.ReadTask;
import dev.faro.shuffle.format.Expander;
import dev.faro.shuffle.format.Piece;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * The payloads of a reader's pieces, one after another. Only the consuming thread may read it.
 * Serializers may close it as they like; {@link #release} really ends it, from any thread.
 */
public final class PayloadStream extends InputStream {

  /** Long enough to finish one record. */
  private static final Executor AFTER_A_WHILE = CompletableFuture.delayedExecutor(5, SECONDS);

  private final Fetcher fetcher;
  private final Expander expander = new Expander();
  private final boolean endsWithEachBlock;
  private final int[] number = new int[1];
  private Pieces pieces = Pieces.none();
  private boolean released;
  private Thread consumer = Thread.currentThread();

  // The unread part of the current payload, addressed as by Platform.
  private byte @Nullable [] base;
  private long offset;
  private int left;

  /** With {@code endsWithEachBlock}, {@link #nextBlock} leads from one block into the next. */
  public PayloadStream(Fetcher fetcher, boolean endsWithEachBlock) {
    this.fetcher = fetcher;
    this.endsWithEachBlock = endsWithEachBlock;
  }

  void readAhead() {
    fetcher.readAhead();
  }

  /** Steps to the start of the next block, and returns whether there is one. */
  boolean nextBlock() throws IOException {
    do {
      left = 0;
    } while (advance(false));
    return advance(true);
  }

  public boolean hasMore() throws IOException {
    return left > 0 || advance(!endsWithEachBlock);
  }

  private synchronized boolean advance(boolean intoNextBlock) throws IOException {
    if (released) {
      throw new IOException(ReadTask.ENDED);
    }
    consumer = Thread.currentThread();
    // The fetcher checks a window again before it leaves it, and so reports a damaged header.
    while (!pieces.hasNext() || !pieces.nextIsWellFormed()) {
      Pieces window = fetcher.next();
      if (window == null) {
        return false;
      }
      pieces = window;
    }
    if (!intoNextBlock && Piece.sequence(pieces.peek()) == 0) {
      return false;
    }
    long piece = pieces.next();
    base = Piece.codec(piece).isCompressed() ? expander.expand(piece) : null;
    offset = base == null ? Piece.payload(piece) : Platform.BYTE_ARRAY_OFFSET;
    left = Piece.rawBytes(piece);
    return true;
  }

  /** Reads four bytes in the machine's order. */
  int readInt() throws IOException {
    if (left < Integer.BYTES) {
      readFully(number, Platform.INT_ARRAY_OFFSET, Integer.BYTES);
      return number[0];
    }
    int value = Platform.getInt(base, offset);
    offset += Integer.BYTES;
    left -= Integer.BYTES;
    return value;
  }

  /** Reads into an array that has room for it, addressed as by {@link Platform}. */
  void readFully(Object target, long targetOffset, int length) throws IOException {
    int done = 0;
    while (length - done > left) {
      done += take(target, targetOffset + done, left);
      if (!hasMore()) {
        throw new EOFException("A shuffle block ends within a record");
      }
    }
    take(target, targetOffset + done, length - done);
  }

  private int take(Object target, long targetOffset, int length) {
    Platform.copyMemory(base, offset, target, targetOffset, length);
    offset += length;
    left -= length;
    return length;
  }

  @Override
  public int read() throws IOException {
    if (!hasMore()) {
      return -1;
    }
    left--;
    return Platform.getByte(base, offset++) & 0xff;
  }

  @Override
  public int read(byte[] bytes, int start, int length) throws IOException {
    Objects.checkFromIndexSize(start, length, bytes.length);
    if (length == 0) {
      return 0;
    }
    if (!hasMore()) {
      return -1;
    }
    return take(bytes, (long) Platform.BYTE_ARRAY_OFFSET + start, Math.min(length, left));
  }

  @Override
  public int available() {
    return left;
  }

  /** {@code pipe} and {@code TRANSFORM} read on threads that may outlive their task by a record. */
  synchronized void release() {
    released = true;
    expander.close();
    try {
      fetcher.checkDelivered();
    } finally {
      if (consumer == Thread.currentThread() || !consumer.isAlive()) {
        left = 0;
        fetcher.close();
      } else {
        AFTER_A_WHILE.execute(fetcher::close);
      }
    }
  }
}
