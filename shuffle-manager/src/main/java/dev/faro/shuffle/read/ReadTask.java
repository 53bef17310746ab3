package dev.faro.shuffle.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.shuffle.spark.Sparks;
import java.io.IOException;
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

  ReadTask(Routes routes, int shuffleId, TaskContext context, ShuffleReadMetricsReporter metrics) {
    this.routes = routes;
    this.shuffleId = shuffleId;
    this.context = context;
    this.metrics = metrics;
  }

  /** Waits for a permit, but only briefly: a kill need not interrupt the thread. */
  void awaitBriefly(Semaphore arrivals) {
    context.killTaskIfInterrupted();
    long start = System.nanoTime();
    try {
      var unused = arrivals.tryAcquire(KILL_CHECK_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      context.killTaskIfInterrupted();
      throw Sparks.rethrow(e);
    }
    waitNanos += System.nanoTime() - start;
    metrics.incFetchWaitTime(NANOSECONDS.toMillis(waitNanos));
    waitNanos %= MILLISECONDS.toNanos(1);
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
