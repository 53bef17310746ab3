package dev.faro.shuffle.read;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.memory.MemoryException;
import dev.faro.shuffle.spark.Sparks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.jspecify.annotations.Nullable;

/**
 * Brings one reader's windows, from all its owners at once, and hands them over as they arrive.
 * Only the thread that consumes the records may call it.
 *
 * <ul>
 *   <li>A window is handed over only after {@link Inspection}. If UCX fails it, the same slices are
 *       asked for over Spark's transport; if that fails too, the fetch has failed.
 *   <li>After a window that ends within a block comes the one that continues it.
 *   <li>It never waits for memory. Reading ahead stops when there is none, and the window that it
 *       needs next is allocated regardless.
 * </ul>
 */
final class Fetcher implements AutoCloseable {
  private static final long KILL_CHECK_MILLIS = 100;

  private final Routes routes;
  private final int shuffleId;
  private final TaskContext context;
  private final ShuffleReadMetricsReporter metrics;
  private final WindowPlanner planner;
  private final Semaphore arrivals = new Semaphore(0);

  /** The remote owners with slices left to ask for, in turn. */
  private final Deque<Owner> peers = new ArrayDeque<>();

  private final Deque<Owner> local = new ArrayDeque<>();
  private final List<Transfer> ahead = new ArrayList<>();
  private @Nullable Transfer continuation;
  private @Nullable Window current;
  private long waitNanos;

  private record Transfer(Window window, CompletableFuture<?> done) {}

  Fetcher(
      Routes routes,
      int shuffleId,
      List<Owner> owners,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    this.routes = routes;
    this.shuffleId = shuffleId;
    this.context = context;
    this.metrics = metrics;
    this.planner = new WindowPlanner(routes, shuffleId);
    // Else every reducer would start with the same owner.
    Collections.shuffle(owners);
    owners.forEach(this::enqueue);
  }

  private void enqueue(Owner owner) {
    Deque<Owner> queue = planner.isLocal(owner) ? local : peers;
    if (!owner.unasked.isEmpty()) {
      queue.add(owner);
    }
  }

  /** Starts as many transfers as the reader's share of memory allows. */
  void readAhead() {
    long room = routes.conf().memory().readerBytes() - (current == null ? 0 : current.bytes);
    for (Transfer transfer : ahead) {
      room -= transfer.window.bytes;
    }
    while (room >= planner.windowBytes() || (ahead.isEmpty() && continuation == null)) {
      Transfer transfer = startNext(peers, false);
      if (transfer == null) {
        return;
      }
      ahead.add(transfer);
      room -= transfer.window.bytes;
    }
  }

  private @Nullable Transfer startNext(Deque<Owner> owners, boolean needed) {
    for (Owner owner; (owner = owners.poll()) != null; ) {
      if (!owner.unasked.isEmpty()) {
        Transfer transfer = start(owner, needed);
        enqueue(owner);
        return transfer;
      }
    }
    return null;
  }

  private @Nullable Transfer start(Owner owner, boolean needed) {
    Window window;
    try {
      window = planner.plan(owner, needed);
    } catch (MemoryException e) {
      throw new UncheckedIOException("Faro cannot allocate a receive buffer: " + e.getMessage(), e);
    }
    if (window == null) {
      return null;
    }
    try {
      CompletableFuture<?> done = window.start();
      var unused = done.whenComplete((result, error) -> arrivals.release());
      return new Transfer(window, done);
    } catch (RuntimeException e) {
      window.close();
      throw e;
    }
  }

  /** Returns the next window's pieces, which are valid until the next call, or null at the end. */
  @Nullable Pieces next() {
    while (true) {
      closeCurrent();
      boolean continues = continuation != null;
      Window window = awaitWindow();
      if (window == null) {
        return null;
      }
      current = window;
      try {
        Window.Contents contents = window.open();
        accept(window, new Inspection(shuffleId, window.asked, contents));
        return new Pieces(contents.segments());
      } catch (MemoryException e) {
        throw new UncheckedIOException("Faro cannot read blocks: " + e.getMessage(), e);
      } catch (IOException e) {
        context.killTaskIfInterrupted();
        recover(window, e);
        putBack(window.owner, window.asked, continues);
      }
    }
  }

  /** Prefers what has arrived, then this executor's own blocks, and only then waits. */
  private @Nullable Window awaitWindow() {
    while (true) {
      arrivals.drainPermits();
      if (continuation != null) {
        Transfer transfer = continuation;
        if (transfer.done.isDone()) {
          continuation = null;
          return transfer.window;
        }
      } else {
        readAhead();
        for (int i = 0; i < ahead.size(); i++) {
          if (ahead.get(i).done.isDone()) {
            return ahead.remove(i).window;
          }
        }
        continuation = startNext(local, true);
        if (continuation == null && ahead.isEmpty()) {
          continuation = startNext(peers, true);
          if (continuation == null) {
            return null;
          }
        }
      }
      awaitArrival();
    }
  }

  private void awaitArrival() {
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

  private void accept(Window window, Inspection inspection) {
    if (window instanceof LocalWindow) {
      metrics.incLocalBlocksFetched(inspection.blocks);
      metrics.incLocalBytesRead(inspection.payloadBytes);
    } else {
      metrics.incRemoteBlocksFetched(inspection.blocks);
      metrics.incRemoteBytesRead(inspection.payloadBytes);
    }
    putBack(window.owner, inspection.unfinished, inspection.endsWithinBlock);
    readAhead();
  }

  private void putBack(Owner owner, List<Remainder> remainders, boolean comesNext) {
    boolean queued = !owner.unasked.isEmpty();
    owner.putBack(remainders);
    if (comesNext) {
      continuation = start(owner, true);
    }
    if (!queued) {
      enqueue(owner);
    }
  }

  /** Returns if the window is worth asking for again. */
  private void recover(Window window, IOException cause) {
    Owner owner = window.owner;
    if (cause instanceof Inspection.Missing missing) {
      throw fetchFailed(owner, missing.of, cause);
    } else if (window instanceof UcxWindow && owner.address != null) {
      owner.failedOver = true;
      routes.peers().avoid(owner.address, owner, cause);
    } else if (cause instanceof Inspection.Damaged && !owner.sentDamagedBytes) {
      owner.sentDamagedBytes = true;
    } else {
      throw fetchFailed(owner, window.asked.get(0), cause);
    }
  }

  /** The exception's constructor marks the task, so it is made only here, to be thrown. */
  private RuntimeException fetchFailed(Owner owner, Remainder of, IOException cause) {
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

  private void closeCurrent() {
    if (current != null) {
      current.close();
      current = null;
    }
  }

  @Override
  public void close() {
    closeCurrent();
    if (continuation != null) {
      ahead.add(continuation);
      continuation = null;
    }
    ahead.forEach(transfer -> transfer.window.close());
    ahead.clear();
    peers.clear();
    local.clear();
  }
}
