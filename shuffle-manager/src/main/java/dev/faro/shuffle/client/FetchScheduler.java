package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.MemoryException;
import dev.faro.shuffle.client.FetchPlanner.Limits;
import dev.faro.shuffle.client.FetchPlanner.Need;
import dev.faro.shuffle.compat.SparkShims;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Brings one reader's windows, from all its owners at once, and hands them over as they arrive. It
 * is not thread-safe. Only the thread that consumes the records may fetch; under a lock that the
 * consumer holds too, any thread may suspend, check or close it.
 *
 * <ul>
 *   <li>A window is handed over only after {@link FrameVerifier}. If it fails, the same slices are
 *       asked for again for as long as {@link Failover} finds a way.
 *   <li>Bytes that are read in place are checked again afterwards. They lie in the store, and a
 *       reader may pause on them for any time.
 *   <li>After a window that ends within a block comes the one that continues it.
 *   <li>It never waits for memory. Reading ahead stops when there is none, and the window that it
 *       needs next is allocated regardless, once the last has been freed.
 *   <li>A call that throws may have lost slices, so every later fetch repeats its failure.
 * </ul>
 */
public final class FetchScheduler implements AutoCloseable {
  private static final String CHANGED = "a block changed in memory while it was being read";

  /** A reader that was suspended may soon be again, so it starts with small windows, one by one. */
  private static final int SMALL_WINDOWS_AFTER_SUSPENSION = 4;

  private final ClientContext routes;
  private final ReadTask task;
  private final FetchPlanner planner;
  private final Semaphore arrivals = new Semaphore(0);

  /** The remote owners with slices left to ask for, in turn. */
  private final Set<RemoteExecutor> peers = new LinkedHashSet<>();

  private final Set<RemoteExecutor> local = new LinkedHashSet<>();
  private final List<Transfer> ahead = new ArrayList<>();

  /** The owner whose first slice has to be read next, because a block is half delivered. */
  private @Nullable RemoteExecutor continuesAt;

  /** The window that has to be read next, once it has started. */
  private @Nullable Transfer upNext;

  private @Nullable Fetch current;
  private List<Fetch.Chunk> delivered = List.of();
  private @Nullable ResumePoint resumePoint;
  private int smallWindowsLeft;
  private @Nullable Throwable failure;

  private record Transfer(Fetch window, CompletableFuture<?> done) {}

  /** Lists the blocks, and fetches nothing yet. */
  public static FetchScheduler of(ReadTask task) {
    return new FetchScheduler(task, task.owners(Long.MAX_VALUE));
  }

  FetchScheduler(ReadTask task, List<RemoteExecutor> owners) {
    this.task = task;
    this.routes = task.routes;
    this.planner = new FetchPlanner(task);
    // Else every reducer would start with the same owner.
    Collections.shuffle(owners);
    owners.forEach(this::enqueue);
  }

  public ReadTask task() {
    return task;
  }

  private void enqueue(RemoteExecutor owner) {
    if (!owner.unasked.isEmpty()) {
      (task.isLocal(owner) ? local : peers).add(owner);
    }
  }

  /**
   * Starts transfers before the first record is wanted. They take only half of the reader's share
   * of memory, because a task may open a second reader and consume that one first.
   */
  public void readAhead() {
    repeatFailure();
    try {
      readAhead(routes.conf().memory().readerBytes() / 2);
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  private void readAhead(long shareBytes) {
    // A block's next window must not end up among those that are delivered in any order.
    if (smallWindowsLeft > 0 || (continuesAt != null && upNext == null)) {
      return;
    }
    long room = shareBytes - (current == null ? 0 : current.bytes);
    for (Transfer transfer : ahead) {
      room -= transfer.window.bytes;
    }
    while (room >= routes.windowBytes() || (ahead.isEmpty() && upNext == null)) {
      Transfer transfer = startNext(peers, Need.LATER);
      if (transfer == null) {
        return;
      }
      ahead.add(transfer);
      room -= transfer.window.bytes;
    }
  }

  private @Nullable Transfer startNext(Set<RemoteExecutor> owners, Need need) {
    while (!owners.isEmpty()) {
      RemoteExecutor owner = owners.iterator().next();
      owners.remove(owner);
      if (!owner.unasked.isEmpty()) {
        Transfer transfer = start(owner, need);
        enqueue(owner);
        return transfer;
      }
    }
    return null;
  }

  private @Nullable Transfer start(RemoteExecutor owner, Need need) {
    Limits limits =
        new Limits(
            smallWindowsLeft > 0 ? ClientContext.MIN_WINDOW_BYTES : routes.windowBytes(),
            resumePoint == null ? FetchRequest.MAX_SLICES : 1);
    Fetch window;
    try {
      window = planner.plan(owner, need, limits);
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

  /** Returns the next window's frames, which are valid until the next call, or null at the end. */
  public @Nullable FrameIterator next() {
    repeatFailure();
    try {
      return fetchNext();
    } catch (Throwable e) {
      failure = e;
      throw e;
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
          current.attempt.owner(), current.asked.get(0), new IOException(CHANGED));
    }
    while (true) {
      closeCurrent();
      Fetch window = awaitWindow();
      if (window == null) {
        return null;
      }
      current = window;
      try {
        return accept(window, window.open());
      } catch (MemoryException e) {
        throw new UncheckedIOException("Faro cannot read blocks: " + e.getMessage(), e);
      } catch (IOException e) {
        task.recover(window.attempt, e);
        putBack(window.attempt.owner(), window.asked);
      }
    }
  }

  /** Prefers what has arrived, then this executor's own blocks, and only then waits. */
  private @Nullable Fetch awaitWindow() {
    while (true) {
      arrivals.drainPermits();
      if (upNext == null && continuesAt != null) {
        upNext = requireNonNull(start(continuesAt, Need.NOW));
      } else if (upNext == null) {
        readAhead(routes.conf().memory().readerBytes());
        for (int i = 0; i < ahead.size(); i++) {
          if (ahead.get(i).done.isDone()) {
            return ahead.remove(i).window;
          }
        }
        upNext = startNext(local, Need.NOW);
        if (upNext == null && ahead.isEmpty()) {
          upNext = startNext(peers, Need.NOW);
          if (upNext == null) {
            return null;
          }
        }
      }
      if (upNext != null && upNext.done.isDone()) {
        Fetch window = upNext.window;
        upNext = null;
        return window;
      }
      task.awaitBriefly(arrivals);
      if (task.isStalled()) {
        Stream.concat(ahead.stream(), Stream.ofNullable(upNext))
            .forEach(transfer -> task.abandonIfSourceLeft(transfer.window.attempt, transfer.done));
      }
    }
  }

  /** Checks a window, starts the next ones, and returns its frames that are new to the reader. */
  private FrameIterator accept(Fetch window, Fetch.Contents contents) throws IOException {
    RemoteExecutor owner = window.attempt.owner();
    FrameVerifier inspection = new FrameVerifier(task.shuffleId, window.asked, contents);
    FrameIterator frames = new FrameIterator(contents.chunks());
    if (resumePoint != null && resumePoint.skipDelivered(frames, window, inspection)) {
      resumePoint = null;
    }
    delivered = contents.chunks();
    task.reportFetched(owner, inspection.blocks, inspection.payloadBytes);
    putBack(owner, inspection.unfinished);
    continuesAt = inspection.endsWithinBlock || resumePoint != null ? owner : null;
    if (smallWindowsLeft > 0) {
      smallWindowsLeft -= resumePoint == null ? 1 : 0;
    } else {
      upNext = continuesAt == null ? null : start(owner, Need.NEXT);
      readAhead(routes.conf().memory().readerBytes());
    }
    return frames;
  }

  private void putBack(RemoteExecutor owner, List<PendingRange> remainders) {
    owner.putBack(remainders);
    enqueue(owner);
  }

  /** Whether it is reading this executor's own blocks, which the store cannot move or free then. */
  public boolean holdsLease() {
    return current instanceof LocalWindow;
  }

  /**
   * Frees all windows, and arranges for {@link #next} to fetch them again. It does nothing, and
   * returns false, if delivered bytes have changed: the window then stays, so that this is
   * reported.
   *
   * @param resumeAt the frame of the current window that {@link #next} is to start with, or zero if
   *     the reader is done with that window
   */
  public boolean suspend(long resumeAt) {
    if (!isStillIntact()) {
      return false;
    }
    for (Transfer transfer : ahead) {
      // These go last, because the owner's first slice may be the rest of a block.
      transfer.window.attempt.owner().unasked.addAll(transfer.window.asked);
      enqueue(transfer.window.attempt.owner());
    }
    if (upNext != null) {
      putBack(upNext.window.attempt.owner(), upNext.window.asked);
    }
    if (resumeAt != 0) {
      Fetch window = requireNonNull(current);
      resumePoint = ResumePoint.of(resumeAt);
      resumePoint.rewind(window, new FrameIterator(delivered));
      continuesAt = window.attempt.owner();
      enqueue(continuesAt);
    }
    smallWindowsLeft = SMALL_WINDOWS_AFTER_SUSPENSION;
    closeWindows();
    return true;
  }

  /** A receive buffer is the reader's own, so there only the headers are looked at. */
  private boolean isStillIntact() {
    return new FrameIterator(delivered).allPass(current instanceof LocalWindow);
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

  private void closeWindows() {
    closeCurrent();
    if (upNext != null) {
      ahead.add(upNext);
      upNext = null;
    }
    ahead.forEach(transfer -> transfer.window.close());
    ahead.clear();
  }

  @Override
  public void close() {
    closeWindows();
    continuesAt = null;
    peers.clear();
    local.clear();
  }
}
