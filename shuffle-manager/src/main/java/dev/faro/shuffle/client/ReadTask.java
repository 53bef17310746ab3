package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.config.Timeouts;
import dev.faro.shuffle.metrics.Counter;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.util.concurrent.Semaphore;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.storage.BlockManagerId;

/**
 * The Spark task of one reader: how it waits, what it reports, and how it fails. Only the consuming
 * thread may call.
 */
public final class ReadTask {
  public static final String ENDED = "The task has ended, and its shuffle blocks are gone";

  private static final long KILL_CHECK_NANOS = MILLISECONDS.toNanos(100);

  /** A fetch counts as stalled after this long, which a live executor rarely takes. */
  private static final long STALL_NANOS = MILLISECONDS.toNanos(1000);

  public final int shuffleId;
  public final TaskContext context;
  public final ShuffleReadMetricsReporter metrics;
  final ClientContext client;
  final MapLocations locations;
  final Failover failover;
  private long unreportedWaitNanos;
  private long silentNanos;

  public ReadTask(
      ClientContext client,
      MapLocations locations,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    this.client = client;
    this.locations = locations;
    this.shuffleId = locations.shuffleId();
    this.context = context;
    this.metrics = metrics;
    this.failover = new Failover(client, shuffleId, locations.partitions(), locations);
  }

  /** How much one reader may have in flight. */
  public long budgetBytes() {
    return client.conf().memory().readerBytes();
  }

  /** How much heap all the task's suspended readers may fill with bytes that they had fetched. */
  public int savedBytesLimit() {
    return client.conf().memory().writeBufferBytes();
  }

  boolean isLocal(RemoteExecutor executor) {
    return executor.id().equals(client.executorId());
  }

  /** Adds a fetch's blocks and bytes to Spark's metrics, except those that are fetched again. */
  void reportFetched(RangeQueue queue, long blocks, long bytes) {
    long newBlocks = Math.max(0, blocks - queue.blocksReported);
    long newBytes = Math.max(0, bytes - queue.bytesReported);
    queue.blocksReported -= blocks - newBlocks;
    queue.bytesReported -= bytes - newBytes;
    if (isLocal(queue.executor)) {
      metrics.incLocalBlocksFetched(newBlocks);
      metrics.incLocalBytesRead(newBytes);
    } else {
      metrics.incRemoteBlocksFetched(newBlocks);
      metrics.incRemoteBytesRead(newBytes);
    }
  }

  /** Waits for a permit, but only briefly, because a kill need not interrupt the thread. */
  void awaitBriefly(Semaphore arrivals) {
    checkRunning();
    FetchClock clock = client.clock();
    long start = clock.nanoTime();
    try {
      silentNanos =
          clock.tryAcquire(arrivals, KILL_CHECK_NANOS) ? 0 : silentNanos + KILL_CHECK_NANOS;
    } catch (InterruptedException e) {
      context.killTaskIfInterrupted();
      throw SparkShims.rethrow(e);
    }
    unreportedWaitNanos += clock.nanoTime() - start;
    long millis = NANOSECONDS.toMillis(unreportedWaitNanos);
    metrics.incFetchWaitTime(millis);
    Counter.READ_WAIT.addForShuffle(shuffleId, millis);
    unreportedWaitNanos %= MILLISECONDS.toNanos(1);
  }

  /** Fails a fetch that is overdue, or whose executor is lost and whose maps are elsewhere. */
  void failIfOverdueOrLost(ActiveFetch fetch) {
    long now = client.clock().nanoTime();
    fetch.expire(now);
    // UCX never ends a CUDA IPC get in a context that has faulted (uct_cuda_base_iface_progress).
    Timeouts timeouts = client.conf().timeouts();
    if (Math.min(silentNanos, now - fetch.attempt.link().lastArrivalNanos())
            > timeouts.network().plus(timeouts.files()).toNanos()
        && !fetch.arrival().isDone()) {
      throw new IllegalStateException(
          "Faro gives up on a get that UCX does not end; if a kernel has faulted, replace this"
              + " executor");
    }
    if (silentNanos >= STALL_NANOS
        && !fetch.arrival().isDone()
        && failover.shouldAbandon(fetch.attempt)) {
      fetch.abandon("it has left the application");
    }
  }

  /** Returns if there is something left to try, and else throws Spark's fetch failure. */
  void recover(Attempt failed, PendingRange first, IOException cause) {
    checkNotOwnFault(cause);
    silentNanos = 0;
    if (!failover.recovers(failed, cause)) {
      throw fetchFailed(
          failed.executor(),
          cause instanceof MissingBlockException missing ? missing.range : first,
          cause);
    }
    if (Failover.isLackOfNettyMemory(cause)) {
      awaitBriefly(new Semaphore(0));
    }
  }

  private void checkRunning() {
    context.killTaskIfInterrupted();
    if (context.isCompleted()) {
      throw SparkShims.rethrow(new IOException(ENDED));
    }
  }

  /** Throws if this task's own end or interrupt failed the fetch, so that no peer is blamed. */
  private void checkNotOwnFault(IOException cause) {
    checkRunning();
    if (cause instanceof ClosedByInterruptException || Thread.currentThread().isInterrupted()) {
      throw SparkShims.rethrow(cause);
    }
  }

  /** Constructing a {@link FetchFailedException} marks the task, so the result must be thrown. */
  RuntimeException fetchFailed(RemoteExecutor executor, PendingRange range, IOException cause) {
    checkNotOwnFault(cause);
    if (Failover.isLackOfNettyMemory(cause)) {
      // Spark would end the executor if the OutOfMemoryError were chained.
      return new IllegalStateException(
          "Faro cannot receive blocks ("
              + cause.getCause()
              + "); raise -XX:MaxDirectMemorySize, or lower spark.reducer.maxSizeInFlight");
    }
    long mapId = range.range().mapId();
    BlockManagerId location = failover.locationOf(executor, mapId);
    String message =
        "Faro cannot read shuffle %d from executor %s on %s: %s. Spark will run its maps again."
            .formatted(shuffleId, location.executorId(), location.host(), cause.getMessage());
    return SparkShims.rethrow(
        new FetchFailedException(
            location, shuffleId, mapId, range.mapIndex(), range.partition(), message, cause));
  }
}
