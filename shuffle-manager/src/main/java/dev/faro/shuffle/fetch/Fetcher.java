package dev.faro.shuffle.fetch;

import dev.faro.memory.MemoryException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Brings one reader's windows, from all its owners at once, and hands them over as they arrive.
 * Only the thread that consumes the records may call it, except that another may check it under the
 * lock that the consumer holds in {@link #next}, and close it once the consumer is done.
 *
 * <ul>
 *   <li>A window is handed over only after {@link Inspection}. If it fails, the same slices are
 *       asked for again for as long as {@link Failover} finds a way.
 *   <li>Bytes that are read in place are checked again afterwards. They lie in the store, and a
 *       reader may pause on them for any time.
 *   <li>After a window that ends within a block comes the one that continues it.
 *   <li>It never waits for memory. Reading ahead stops when there is none, and the window that it
 *       needs next is allocated regardless.
 * </ul>
 */
public final class Fetcher implements AutoCloseable {

  private static final String CHANGED = "a block changed in memory while it was being read";

  private final Routes routes;
  private final ReadTask task;
  private final WindowPlanner planner;
  private final Semaphore arrivals = new Semaphore(0);

  /** The remote owners with slices left to ask for, in turn. */
  private final Deque<Owner> peers = new ArrayDeque<>();

  private final Deque<Owner> local = new ArrayDeque<>();
  private final List<Transfer> ahead = new ArrayList<>();
  private @Nullable Transfer continuation;
  private @Nullable Window current;
  private List<Window.Segment> delivered = List.of();

  private record Transfer(Window window, CompletableFuture<?> done) {}

  /** Lists the blocks, and fetches nothing yet. */
  public static Fetcher of(ReadTask task) {
    return new Fetcher(task, task.owners(Long.MAX_VALUE));
  }

  Fetcher(ReadTask task, List<Owner> owners) {
    this.task = task;
    this.routes = task.routes;
    this.planner = new WindowPlanner(task);
    // Else every reducer would start with the same owner.
    Collections.shuffle(owners);
    owners.forEach(this::enqueue);
  }

  private void enqueue(Owner owner) {
    Deque<Owner> queue = task.isLocal(owner) ? local : peers;
    if (!owner.unasked.isEmpty()) {
      queue.add(owner);
    }
  }

  /** Starts as many transfers as the reader's share of memory allows. */
  public void readAhead() {
    long room = routes.conf().memory().readerBytes() - (current == null ? 0 : current.bytes);
    for (Transfer transfer : ahead) {
      room -= transfer.window.bytes;
    }
    while (room >= routes.windowBytes() || (ahead.isEmpty() && continuation == null)) {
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
  public @Nullable Pieces next() {
    if (current != null && !isStillIntact()) {
      delivered = List.of();
      throw task.fetchFailed(
          current.attempt.owner(), current.asked.get(0), new IOException(CHANGED));
    }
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
        accept(window, new Inspection(task.shuffleId, window.asked, contents));
        delivered = contents.segments();
        return new Pieces(delivered);
      } catch (MemoryException e) {
        throw new UncheckedIOException("Faro cannot read blocks: " + e.getMessage(), e);
      } catch (IOException e) {
        task.recover(window.attempt, e);
        putBack(window.attempt.owner(), window.asked, continues);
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
      task.awaitBriefly(arrivals);
      if (task.isStalled()) {
        Stream.concat(ahead.stream(), Stream.ofNullable(continuation))
            .forEach(transfer -> task.abandonIfSourceLeft(transfer.window.attempt, transfer.done));
      }
    }
  }

  private void accept(Window window, Inspection inspection) {
    if (task.isLocal(window.attempt.owner())) {
      task.metrics.incLocalBlocksFetched(inspection.blocks);
      task.metrics.incLocalBytesRead(inspection.payloadBytes);
    } else {
      task.metrics.incRemoteBlocksFetched(inspection.blocks);
      task.metrics.incRemoteBytesRead(inspection.payloadBytes);
    }
    putBack(window.attempt.owner(), inspection.unfinished, inspection.endsWithinBlock);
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

  /** A receive buffer is the reader's own, so there only the headers are looked at. */
  private boolean isStillIntact() {
    return new Pieces(delivered).allPass(current instanceof LocalWindow);
  }

  private void closeCurrent() {
    delivered = List.of();
    if (current != null) {
      current.close();
      current = null;
    }
  }

  /** For a reader that stops early: throws if what it was given last has changed since. */
  public void checkDelivered() {
    if (!isStillIntact()) {
      throw new IllegalStateException(
          "Faro cannot vouch for shuffle " + task.shuffleId + ": " + CHANGED);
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
