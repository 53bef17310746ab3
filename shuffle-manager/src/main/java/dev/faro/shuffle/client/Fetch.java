package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;

/**
 * A few MiB from one owner, by one route: first on their way, then here. Only the reader's thread
 * may call it.
 */
abstract class Fetch implements AutoCloseable {
  final Attempt attempt;
  final List<PendingRange> asked;

  /** The size of its buffer. */
  final int bytes;

  /** Whole frames, in host memory. */
  record Chunk(long address, int length) {}

  /** Unchecked. The chunks hold the slices of the reply, in order. */
  record Contents(FetchResponse reply, List<Chunk> chunks) {}

  Fetch(Attempt attempt, List<PendingRange> asked, int bytes) {
    this.attempt = attempt;
    this.asked = asked;
    this.bytes = bytes;
  }

  /**
   * Starts the transfer. The result completes, one way or the other, within a bounded time. The
   * caller may fail it sooner.
   */
  abstract CompletableFuture<?> start();

  /** Call once, after that. The chunks are valid until the window is closed. */
  abstract Contents open() throws IOException;

  /** Frees the buffer, as soon as nothing writes to it any more. */
  @Override
  public abstract void close();

  final FetchRequest request(int shuffleId) {
    return new FetchRequest(shuffleId, bytes, asked.stream().map(PendingRange::slice).toList());
  }

  /** For a result that was given so much time. */
  static <T> T resultOf(CompletableFuture<T> finished, Duration timeout) throws IOException {
    try {
      return resultOf(finished);
    } catch (IOException e) {
      throw e.getCause() instanceof TimeoutException
          ? new IOException("it did not answer in " + timeout.toMillis() + " ms", e)
          : e;
    }
  }

  static <T> T resultOf(CompletableFuture<T> finished) throws IOException {
    try {
      return finished.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }
}
