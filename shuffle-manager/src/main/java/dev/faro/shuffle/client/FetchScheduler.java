package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.FetchPlanner.Limits;
import dev.faro.shuffle.client.FetchPlanner.Need;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.FetchRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a reader's fetches in flight, from all executors at once, and delivers them as they arrive.
 * It fetches either the frames of the reader's blocks or a batch of device bytes.
 *
 * <ul>
 *   <li>A fetch is delivered only after {@link FetchVerifier} has passed it. If it fails, the same
 *       ranges are requested again for as long as {@link Failover} finds a route.
 *   <li>Frames that are read in place are verified again afterwards. They stay in the store, and a
 *       reader may pause on them for any time.
 *   <li>A fetch that ends within a block is followed by the one that continues that block.
 *   <li>It never waits for memory. Read-ahead stops when there is none, and the buffer that the
 *       reader needs next is allocated regardless, once the last has been freed.
 *   <li>A call that throws may have lost ranges, so every later call repeats its failure.
 * </ul>
 *
 * <p>Not thread-safe. Only the thread that consumes the records may fetch. Any thread may suspend,
 * check or close it, under a lock that the consumer holds too.
 */
public final class FetchScheduler implements AutoCloseable {
  private static final String CHANGED = "a block changed in memory while it was being read";

  /** A resumed reader may soon be suspended again, so it starts with small, serial fetches. */
  private static final int SMALL_FETCHES_AFTER_SUSPENSION = 4;

  private final ReadTask task;
  private final FetchPlanner planner;
  private final BlockPrefetch prefetch;
  private final @Nullable CudaDriver gpu;
  private final Semaphore arrivals = new Semaphore(0);

  /** The non-empty queues. Remote ones are served round-robin. */
  private final Set<RangeQueue> remoteQueues = new LinkedHashSet<>();

  private final Set<RangeQueue> localQueues = new LinkedHashSet<>();

  /** Fetches that may be delivered in any order. */
  private final List<ActiveFetch> ahead = new ArrayList<>();

  /** The queue whose first range has to be read next, because a block is half delivered. */
  private @Nullable RangeQueue continuesAt;

  /** The fetch that has to be delivered next, once it has started. */
  private @Nullable ActiveFetch upNext;

  /** The fetch that was delivered last, and its frames. */
  private @Nullable ActiveFetch current;

  private List<FetchResult.Chunk> delivered = List.of();
  private @Nullable ResumePoint resumePoint;
  private int smallFetchesLeft;
  private @Nullable Throwable failure;

  /** Device bytes to fetch, and the GPU memory for them. */
  public record ByteRead(ByteRange range, Target target) {}

  /**
   * Lists the task's blocks, and fetches nothing yet.
   *
   * @param maxBlockEstimate caps the driver's block sizes, which may include device bytes
   */
  public static FetchScheduler ofFrames(ReadTask task, long maxBlockEstimate) {
    boolean mergesBlocks = !task.client.conf().oldFetchProtocol();
    List<RangeQueue> queues = task.locations.list(mergesBlocks, maxBlockEstimate);
    // Otherwise every reducer would start with the same executor.
    Collections.shuffle(queues);
    return new FetchScheduler(task, queues, null);
  }

  /** Creates a scheduler for device bytes that are all on one executor. It fetches nothing yet. */
  public static FetchScheduler ofBytes(MapOrigins origins, List<ByteRead> reads, CudaDriver gpu) {
    RangeQueue queue = new RangeQueue(origins.of(reads.get(0).range.mapId()).executor());
    for (ByteRead read : reads) {
      MapOrigins.Origin map = origins.of(read.range.mapId());
      queue.ranges.add(
          new PendingRange.Bytes(read.range, map.mapIndex(), map.partition(), read.target));
    }
    return new FetchScheduler(origins.task, List.of(queue), gpu);
  }

  FetchScheduler(ReadTask task, List<RangeQueue> queues, @Nullable CudaDriver gpu) {
    this.task = task;
    this.planner = new FetchPlanner(task);
    this.prefetch = new BlockPrefetch(planner);
    this.gpu = gpu;
    queues.forEach(this::enqueue);
  }

  public ReadTask task() {
    return task;
  }

  /** Returns the executor of each map. Call this before the first fetch. */
  public MapOrigins origins() {
    MapOrigins origins = new MapOrigins(task);
    localQueues.forEach(origins::add);
    remoteQueues.forEach(origins::add);
    return origins;
  }

  private void enqueue(RangeQueue queue) {
    if (!queue.ranges.isEmpty()) {
      (task.isLocal(queue.executor) ? localQueues : remoteQueues).add(queue);
    }
  }

  /**
   * Starts fetches before the first record is wanted. They take only half of the reader's budget,
   * because a task may open a second reader and consume that one first.
   */
  public void readAhead() {
    repeatFailure();
    try {
      readAhead(task.budgetBytes() / 2);
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  private void readAhead(long budgetBytes) {
    // The rest of a block must not end up among the fetches that are delivered in any order.
    if (smallFetchesLeft > 0 || (continuesAt != null && upNext == null) || !prefetch.isEmpty()) {
      return;
    }
    long room = budgetBytes - (current == null ? 0 : current.budgetBytes());
    for (ActiveFetch fetch : ahead) {
      room -= reservedBytes(fetch);
    }
    while (room >= task.client.fetchBytes() || (ahead.isEmpty() && upNext == null)) {
      ActiveFetch fetch = startNext(remoteQueues, Need.LATER);
      if (fetch == null) {
        return;
      }
      ahead.add(fetch);
      room -= reservedBytes(fetch);
    }
  }

  /** A fetch that starts a large block across a network also reserves room for its later parts. */
  private long reservedBytes(ActiveFetch fetch) {
    return fetch.attempt.link().crossesHosts()
            && fetch.ranges.get(0) instanceof PendingRange.Frames first
            && first.estimatedBytes() / Math.max(1, first.blocksLeft()) > task.budgetBytes()
        ? task.budgetBytes() / 2
        : fetch.budgetBytes();
  }

  private @Nullable ActiveFetch startNext(Set<RangeQueue> queues, Need need) {
    while (!queues.isEmpty()) {
      RangeQueue queue = queues.iterator().next();
      queues.remove(queue);
      if (!queue.ranges.isEmpty()) {
        ActiveFetch fetch = start(queue, need);
        enqueue(queue);
        return fetch;
      }
    }
    return null;
  }

  private @Nullable ActiveFetch start(RangeQueue queue, Need need) {
    Limits limits =
        new Limits(
            smallFetchesLeft > 0 ? ClientContext.MIN_FETCH_BYTES : task.client.fetchBytes(),
            resumePoint == null ? FetchRequest.MAX_RANGES : 1);
    try {
      ActiveFetch fetch = prefetch.take(queue);
      if (fetch == null) {
        fetch = planner.start(queue, need, limits);
      }
      if (fetch != null) {
        var unused = fetch.arrival().whenComplete((result, error) -> arrivals.release());
      }
      return fetch;
    } catch (MemoryException e) {
      throw new UncheckedIOException("Faro cannot allocate a receive buffer: " + e.getMessage(), e);
    }
  }

  /** Returns the next fetch's frames, which are valid until the next call, or null at the end. */
  public @Nullable FrameIterator next() {
    repeatFailure();
    try {
      return fetchNext();
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  /** Returns when all device bytes are in their targets. */
  public void awaitAll() {
    while (next() != null) {
      // Each call has copied one fetch to its targets.
    }
  }

  private void repeatFailure() {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
  }

  private @Nullable FrameIterator fetchNext() {
    if (current != null && !isStillIntact()) {
      delivered = List.of();
      throw task.fetchFailed(
          current.attempt.executor(), current.ranges.get(0), new IOException(CHANGED));
    }
    while (true) {
      closeCurrent();
      ActiveFetch fetch = awaitArrival();
      if (fetch == null) {
        return null;
      }
      current = fetch;
      try {
        return deliver(fetch, fetch.result());
      } catch (MemoryException e) {
        throw new UncheckedIOException("Faro cannot read blocks: " + e.getMessage(), e);
      } catch (IOException e) {
        task.recover(fetch.attempt, fetch.ranges.get(0), e);
        putBack(fetch.queue, fetch.ranges);
      }
    }
  }

  /** Prefers what has arrived, then this executor's own blocks, and only then waits. */
  private @Nullable ActiveFetch awaitArrival() {
    while (true) {
      arrivals.drainPermits();
      if (upNext == null && continuesAt != null) {
        upNext = requireNonNull(start(continuesAt, Need.NOW));
      } else if (upNext == null) {
        readAhead(task.budgetBytes());
        for (int i = 0; i < ahead.size(); i++) {
          if (ahead.get(i).arrival().isDone()) {
            return ahead.remove(i);
          }
        }
        upNext = startNext(localQueues, Need.NOW);
        if (upNext == null && ahead.isEmpty()) {
          upNext = startNext(remoteQueues, Need.NOW);
          if (upNext == null) {
            return null;
          }
        }
      }
      if (upNext != null && upNext.arrival().isDone()) {
        ActiveFetch fetch = upNext;
        upNext = null;
        return fetch;
      }
      task.awaitBriefly(arrivals);
      ahead.forEach(task::failIfOverdueOrLost);
      if (upNext != null) {
        task.failIfOverdueOrLost(upNext);
      }
    }
  }

  /** Verifies a fetch, starts the next ones, and returns the frames that are new to the reader. */
  private FrameIterator deliver(ActiveFetch fetch, FetchResult result) throws IOException {
    RangeQueue queue = fetch.queue;
    FetchVerifier verified = new FetchVerifier(fetch.request, fetch.ranges, result);
    FrameIterator frames = FrameIterator.none();
    if (gpu == null) {
      frames = new FrameIterator(result.chunks());
      if (resumePoint != null && resumePoint.skipDelivered(frames, verified)) {
        resumePoint = null;
      }
      delivered = result.chunks();
      planner.learnSizes(fetch, result.response());
      task.reportFetched(queue, verified.blocks, verified.payloadBytes);
    } else if (!fetch.request.direct()) {
      GpuCopies.toTargets(gpu, result, fetch.ranges);
    } else if (!verified.unfinished.isEmpty()) {
      queue.triesDirect = false;
    }
    putBack(queue, verified.unfinished);
    continuesAt = verified.endsWithinBlock || resumePoint != null ? queue : null;
    if (!verified.endsWithinBlock) {
      prefetch.drop();
    } else if (smallFetchesLeft == 0 && BlockPrefetch.isLargeBlock(fetch, queue.ranges.element())) {
      long taken = fetch.budgetBytes() + ahead.stream().mapToLong(ActiveFetch::budgetBytes).sum();
      prefetch.fill(queue, task.budgetBytes() - taken);
    }
    if (smallFetchesLeft > 0) {
      smallFetchesLeft -= resumePoint == null ? 1 : 0;
    } else {
      upNext = continuesAt == null ? null : start(queue, Need.NEXT);
      readAhead(task.budgetBytes());
    }
    return frames;
  }

  private void putBack(RangeQueue queue, List<PendingRange> ranges) {
    queue.putBack(ranges);
    enqueue(queue);
  }

  /** Whether it is reading local blocks in place, which the store then cannot spill or free. */
  public boolean holdsLease() {
    return current != null && current.attempt.route() == Route.LOCAL;
  }

  /**
   * Closes all fetches of frames, so that {@link #next} repeats them. If delivered frames have
   * changed, it does nothing and returns false, so that the next call reports them.
   *
   * @param resumeAt the address of the frame that {@link #next} is to start with, or zero if the
   *     reader has finished the current fetch
   */
  public boolean suspend(long resumeAt) {
    if (!isStillIntact()) {
      return false;
    }
    for (ActiveFetch fetch : ahead) {
      // These go last, because the queue's first range may be the rest of a block.
      fetch.queue.ranges.addAll(fetch.ranges);
      enqueue(fetch.queue);
    }
    if (upNext != null) {
      putBack(upNext.queue, upNext.ranges);
    }
    if (resumeAt != 0) {
      ActiveFetch fetch = requireNonNull(current);
      resumePoint = ResumePoint.of(resumeAt);
      resumePoint.rewind(fetch, new FrameIterator(delivered));
      continuesAt = fetch.queue;
      enqueue(fetch.queue);
    }
    smallFetchesLeft = SMALL_FETCHES_AFTER_SUSPENSION;
    closeFetches();
    return true;
  }

  /** Rechecks delivered frames. Headers suffice in receive buffers, which nothing else writes. */
  private boolean isStillIntact() {
    return new FrameIterator(delivered).allPass(holdsLease());
  }

  /** For a reader that stops early: throws if the frames delivered last have changed since. */
  public void checkDelivered() {
    if (!isStillIntact()) {
      throw new IllegalStateException(
          "Faro cannot vouch for shuffle " + task.shuffleId + ": " + CHANGED);
    }
  }

  private void closeCurrent() {
    delivered = List.of();
    if (current != null) {
      var unused = current.close();
      current = null;
    }
  }

  /** Closes all fetches, and returns a future for each direct fetch that is still running. */
  private List<CompletableFuture<?>> closeFetches() {
    closeCurrent();
    prefetch.drop();
    if (upNext != null) {
      ahead.add(upNext);
      upNext = null;
    }
    List<CompletableFuture<?>> running = new ArrayList<>();
    for (ActiveFetch fetch : ahead) {
      CompletableFuture<?> end = fetch.close();
      if (fetch.request.direct() && !end.isDone()) {
        running.add(end);
      }
    }
    ahead.clear();
    return running;
  }

  /** Closes it, and runs the action, now or on another thread, once no get writes to a target. */
  public void closeThen(Runnable action) {
    List<CompletableFuture<?>> running = closeFetches();
    continuesAt = null;
    remoteQueues.clear();
    localQueues.clear();
    if (running.isEmpty()) {
      action.run();
    } else {
      // Gets complete on UCX's thread, which must not block, so run the action on another.
      var unused =
          CompletableFuture.allOf(running.toArray(CompletableFuture<?>[]::new))
              .whenCompleteAsync((result, error) -> action.run());
    }
  }

  @Override
  public void close() {
    closeThen(() -> {});
  }
}
