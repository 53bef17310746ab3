package dev.faro.shuffle.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.shuffle.spark.Sparks;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;

/** One reader's task: how it waits, and how it fails. Only the consuming thread may call it. */
final class ReadTask {
  private static final long KILL_CHECK_MILLIS = 100;

  final Routes routes;
  final int shuffleId;
  final TaskContext context;
  final ShuffleReadMetricsReporter metrics;

  private long waitNanos;
  private long silentNanos;

  ReadTask(Routes routes, int shuffleId, TaskContext context, ShuffleReadMetricsReporter metrics) {
    this.routes = routes;
    this.shuffleId = shuffleId;
    this.context = context;
    this.metrics = metrics;
  }

  /** Waits for a permit, but only briefly: a kill need not interrupt the thread. */
  void awaitBriefly(Semaphore arrivals) {
    checkWanted();
    long start = System.nanoTime();
    try {
      silentNanos =
          arrivals.tryAcquire(KILL_CHECK_MILLIS, MILLISECONDS)
              ? 0
              : silentNanos + MILLISECONDS.toNanos(KILL_CHECK_MILLIS);
    } catch (InterruptedException e) {
      context.killTaskIfInterrupted();
      throw Sparks.rethrow(e);
    }
    waitNanos += System.nanoTime() - start;
    metrics.incFetchWaitTime(NANOSECONDS.toMillis(waitNanos));
    waitNanos %= MILLISECONDS.toNanos(1);
    // UCX never ends a CUDA IPC get in a context that has faulted (uct_cuda_base_iface_progress).
    if (silentNanos > 2 * routes.conf().networkTimeout().toNanos()) {
      throw new IllegalStateException(
          "Faro gives up on a get that UCX does not end; if a kernel has faulted, replace this"
              + " executor");
    }
  }

  private void checkWanted() {
    context.killTaskIfInterrupted();
    if (context.isCompleted()) {
      throw Sparks.rethrow(new IOException(PayloadStream.ENDED));
    }
  }

  /** Throws if the reader itself is why a fetch broke off, so that no owner is blamed. */
  void checkOwnTrouble(IOException cause) {
    checkWanted();
    if (cause instanceof ClosedByInterruptException || Thread.currentThread().isInterrupted()) {
      throw Sparks.rethrow(cause);
    }
  }

  static boolean isLackOfNettyMemory(IOException cause) {
    return cause.getCause() instanceof OutOfMemoryError;
  }

  /** For a transfer that ends within a bounded time. */
  <T> T await(CompletableFuture<T> transfer) throws IOException {
    Semaphore arrival = new Semaphore(0);
    var unused = transfer.whenComplete((result, error) -> arrival.release());
    while (!transfer.isDone()) {
      awaitBriefly(arrival);
    }
    return Window.resultOf(transfer);
  }

  /** The exception's constructor marks the task, so it is made only here, to be thrown. */
  RuntimeException fetchFailed(Owner owner, Remainder of, IOException cause) {
    checkOwnTrouble(cause);
    if (isLackOfNettyMemory(cause)) {
      // Spark would end the executor if the error were chained.
      return new IllegalStateException(
          "Faro cannot receive blocks ("
              + cause.getCause()
              + "); raise -XX:MaxDirectMemorySize, or lower spark.reducer.maxSizeInFlight");
    }
    String message =
        "Faro cannot read shuffle %d from executor %s on %s: %s. Spark will run its maps again."
            .formatted(
                shuffleId, owner.location.executorId(), owner.location.host(), cause.getMessage());
    return Sparks.rethrow(
        new FetchFailedException(
            owner.location,
            shuffleId,
            of.slice().mapId(),
            of.mapIndex(),
            of.partition(),
            message,
            cause));
  }
}
