package dev.faro.shuffle.client;

import dev.faro.memory.Extent;
import dev.faro.memory.Target;
import dev.faro.shuffle.protocol.FetchRequest;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A fetch with its ranges and its receive buffer, from its start until it is closed. */
final class ActiveFetch {
  final RangeQueue queue;
  final Attempt attempt;
  final List<PendingRange> ranges;
  final FetchRequest request;
  private final @Nullable Extent buffer;
  private final long startNanos;
  private final Fetch fetch;

  /** Starts the fetch, and takes over the buffer. */
  ActiveFetch(
      ClientContext client,
      RangeQueue queue,
      Attempt attempt,
      List<PendingRange> ranges,
      FetchRequest request,
      List<Target> into,
      @Nullable Extent buffer) {
    this.queue = queue;
    this.attempt = attempt;
    this.ranges = ranges;
    this.request = request;
    this.buffer = buffer;
    this.startNanos = client.clock().nanoTime();
    try {
      this.fetch = client.source(attempt.route()).start(attempt, request, into);
    } catch (RuntimeException | Error e) {
      freeBuffer();
      throw e;
    }
  }

  /** Returns its share of the reader's budget; zero if it writes to the task's own memory. */
  int budgetBytes() {
    return request.direct() ? 0 : request.maxBytes();
  }

  CompletableFuture<?> arrival() {
    return fetch.arrival();
  }

  /** Fails an overdue fetch. UCX times out its own, since only it can end a get. */
  void expire(long nowNanos) {
    // On a slow link, a fetch may queue behind others for any time.
    long silentNanos =
        Math.min(nowNanos - startNanos, nowNanos - attempt.link().lastArrivalNanos());
    if (attempt.route() != Route.UCX && silentNanos > attempt.timeout().toNanos()) {
      abandon("it did not answer in " + attempt.timeout().toMillis() + " ms");
    }
  }

  /** Fails the fetch, unless it is direct: a late get could then overwrite the retry's bytes. */
  void abandon(String reason) {
    if (!request.direct()) {
      arrival().completeExceptionally(new IOException(reason));
    }
  }

  /** Returns the result or throws the failure. Call this once, after the fetch has ended. */
  FetchResult result() throws IOException {
    Fetch.join(arrival());
    return fetch.result();
  }

  /** Returns a future that completes when nothing writes to the buffer and it has been freed. */
  CompletableFuture<?> close() {
    return fetch.close().whenComplete((result, error) -> freeBuffer());
  }

  private void freeBuffer() {
    if (buffer != null) {
      buffer.close();
    }
  }
}
