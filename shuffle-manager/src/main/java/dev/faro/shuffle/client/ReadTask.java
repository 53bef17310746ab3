package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.shuffle.compat.SparkShims;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.storage.BlockManagerId;

/** One reader's task: how it waits, and how it fails. Only the consuming thread may call it. */
public final class ReadTask {
  public static final String ENDED = "The task has ended, and its shuffle blocks are gone";

  private static final long KILL_CHECK_MILLIS = 100;
  private static final long STALL_NANOS = MILLISECONDS.toNanos(1000);

  final ClientContext routes;
  final MapLocations listing;
  final int shuffleId;
  final Failover failover;
  public final TaskContext context;
  public final ShuffleReadMetricsReporter metrics;

  private long waitNanos;
  private long silentNanos;

  public ReadTask(
      ClientContext routes,
      MapLocations listing,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    this.routes = routes;
    this.listing = listing;
    this.shuffleId = listing.shuffleId();
    this.context = context;
    this.metrics = metrics;
    this.failover =
        new Failover(
            routes.conf(), routes.executorId(), routes.peers(), routes.liveness(), listing);
  }

  /** See {@link RemoteExecutor#RemoteExecutor}. */
  List<RemoteExecutor> owners(long maxBlockGuess) {
    return listing.owners(!routes.conf().oldFetchProtocol(), maxBlockGuess);
  }

  /**
   * How much heap all of the task's suspended readers may fill with bytes that they had fetched.
   */
  public int savedBytesLimit() {
    return routes.conf().memory().arenaBytes();
  }

  boolean isLocal(RemoteExecutor owner) {
    return owner.is(routes.executorId());
  }

  /** Tells Spark of a window's blocks and bytes, except those that it was told of before. */
  void reportFetched(RemoteExecutor owner, long blocks, long bytes) {
    long newBlocks = Math.max(0, blocks - owner.blocksReported);
    long newBytes = Math.max(0, bytes - owner.bytesReported);
    owner.blocksReported -= blocks - newBlocks;
    owner.bytesReported -= bytes - newBytes;
    if (isLocal(owner)) {
      metrics.incLocalBlocksFetched(newBlocks);
      metrics.incLocalBytesRead(newBytes);
    } else {
      metrics.incRemoteBlocksFetched(newBlocks);
      metrics.incRemoteBytesRead(newBytes);
    }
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
      throw SparkShims.rethrow(e);
    }
    waitNanos += System.nanoTime() - start;
    metrics.incFetchWaitTime(NANOSECONDS.toMillis(waitNanos));
    waitNanos %= MILLISECONDS.toNanos(1);
    // UCX never ends a CUDA IPC get in a context that has faulted (uct_cuda_base_iface_progress).
    if (silentNanos > routes.conf().networkTimeout().plus(routes.filesTimeout()).toNanos()) {
      throw new IllegalStateException(
          "Faro gives up on a get that UCX does not end; if a kernel has faulted, replace this"
              + " executor");
    }
  }

  /** Whether nothing has arrived for longer than a live owner usually takes. */
  boolean isStalled() {
    return silentNanos >= STALL_NANOS;
  }

  /** For a transfer that is stalled, and whose buffers outlive it. */
  void abandonIfSourceLeft(Attempt attempt, CompletableFuture<?> transfer) {
    if (!transfer.isDone() && failover.isNotWorthWaitingFor(attempt)) {
      transfer.completeExceptionally(new IOException("it has left the application"));
    }
  }

  /** Returns if there is something left to try. Else the fetch has failed. */
  void recover(Attempt failed, IOException cause) {
    checkOwnTrouble(cause);
    if (!failover.recovers(failed, cause)) {
      throw fetchFailed(
          failed.owner(),
          cause instanceof FrameVerifier.Missing missing ? missing.of : failed.map(),
          cause);
    }
    if (Failover.isLackOfNettyMemory(cause)) {
      awaitBriefly(new Semaphore(0));
    }
  }

  private void checkWanted() {
    context.killTaskIfInterrupted();
    if (context.isCompleted()) {
      throw SparkShims.rethrow(new IOException(ENDED));
    }
  }

  /** Throws if the reader itself is why a fetch broke off, so that no owner is blamed. */
  private void checkOwnTrouble(IOException cause) {
    checkWanted();
    if (cause instanceof ClosedByInterruptException || Thread.currentThread().isInterrupted()) {
      throw SparkShims.rethrow(cause);
    }
  }

  /** For a transfer that ends within a bounded time, and whose buffers outlive it. */
  void awaitOrAbandon(Attempt attempt, CompletableFuture<?> transfer) {
    awaitEnd(transfer, () -> abandonIfSourceLeft(attempt, transfer));
  }

  /** For a transfer that ends within a bounded time. */
  void awaitEnd(CompletableFuture<?> transfer, Runnable whileStalled) {
    Semaphore arrival = new Semaphore(0);
    var unused = transfer.whenComplete((result, error) -> arrival.release());
    while (!transfer.isDone()) {
      awaitBriefly(arrival);
      if (isStalled()) {
        whileStalled.run();
      }
    }
  }

  /** The exception's constructor marks the task, so it is made only here, to be thrown. */
  RuntimeException fetchFailed(RemoteExecutor owner, PendingRange of, IOException cause) {
    checkOwnTrouble(cause);
    if (Failover.isLackOfNettyMemory(cause)) {
      // Spark would end the executor if the error were chained.
      return new IllegalStateException(
          "Faro cannot receive blocks ("
              + cause.getCause()
              + "); raise -XX:MaxDirectMemorySize, or lower spark.reducer.maxSizeInFlight");
    }
    BlockManagerId location = failover.locationOf(owner, of);
    String message =
        "Faro cannot read shuffle %d from executor %s on %s: %s. Spark will run its maps again."
            .formatted(shuffleId, location.executorId(), location.host(), cause.getMessage());
    return SparkShims.rethrow(
        new FetchFailedException(
            location,
            shuffleId,
            of.slice().mapId(),
            of.mapIndex(),
            of.partition(),
            message,
            cause));
  }
}
