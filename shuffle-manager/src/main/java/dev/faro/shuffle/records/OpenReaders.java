package dev.faro.shuffle.records;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.shuffle.client.ReadTask;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;

/**
 * Bounds the memory of one task's readers. Only a few are <em>active</em>, which means that they
 * may hold receive buffers; to activate another, the one that has gone longest without a fetch is
 * suspended. Only active readers are referenced here, so one that the task's code has dropped
 * becomes garbage once it is suspended.
 *
 * <p>Thread-safe. A reader's lock is taken before this object's, and a thread that holds one
 * reader's lock only ever tries another's.
 */
final class OpenReaders implements TaskCompletionListener {
  private static final int MAX_ACTIVE = 4;

  /** A reader that holds a lease is suspended once it has been idle from one sweep to the next. */
  private static final Executor AT_NEXT_SWEEP = CompletableFuture.delayedExecutor(5, SECONDS);

  private static final AtomicBoolean SWEEP_IS_DUE = new AtomicBoolean();
  private static final Map<TaskContext, OpenReaders> BY_TASK = new ConcurrentHashMap<>();

  private final TaskContext context;

  /** The active readers, in the order of their last fetch. */
  private final Set<PayloadSource> active = new LinkedHashSet<>();

  private long saveBudgetBytes;
  private int resumed;
  private boolean ended;

  private OpenReaders(ReadTask task) {
    this.context = task.context;
    this.saveBudgetBytes = task.savedBytesLimit();
  }

  static OpenReaders of(ReadTask task) {
    OpenReaders fresh = new OpenReaders(task);
    OpenReaders earlier = BY_TASK.putIfAbsent(task.context, fresh);
    if (earlier != null) {
      return earlier;
    }
    task.context.addTaskCompletionListener(fresh);
    scheduleSweep();
    return fresh;
  }

  /** One timer serves the whole JVM, and runs only while some task has readers. */
  private static void scheduleSweep() {
    if (!BY_TASK.isEmpty() && SWEEP_IS_DUE.compareAndSet(false, true)) {
      AT_NEXT_SWEEP.execute(
          () -> {
            BY_TASK.values().forEach(task -> task.active().forEach(PayloadSource::suspendIfIdle));
            SWEEP_IS_DUE.set(false);
            scheduleSweep();
          });
    }
  }

  private synchronized List<PayloadSource> active() {
    return List.copyOf(active);
  }

  /** Activates a reader only if none has to be suspended for it, and returns whether it did. */
  synchronized boolean activateIfRoom(PayloadSource reader) {
    if (ended || active.size() >= MAX_ACTIVE) {
      return false;
    }
    active.add(reader);
    return true;
  }

  /** Activates a reader, and suspends others beyond the limit. Throws if the task has ended. */
  void activate(PayloadSource reader) throws IOException {
    synchronized (this) {
      if (ended) {
        throw new IOException(ReadTask.ENDED);
      }
      active.remove(reader);
      active.add(reader);
      if (!isOverLimit()) {
        return;
      }
    }
    for (PayloadSource other : active()) {
      if (other != reader && isOverLimit()) {
        other.trySuspend();
      }
    }
  }

  private synchronized boolean isOverLimit() {
    return active.size() > MAX_ACTIVE;
  }

  synchronized void deactivate(PayloadSource reader) {
    active.remove(reader);
  }

  /** Keeps count of the unfinished readers that have been resumed, which share the budget. */
  synchronized void countResumed(int change) {
    resumed += change;
  }

  /** Reserves heap for a suspended reader's bytes. Give it back with {@link #returnSaved}. */
  synchronized long takeSaved() {
    long share = saveBudgetBytes / Math.max(2 * MAX_ACTIVE, resumed);
    saveBudgetBytes -= share;
    return share;
  }

  synchronized void returnSaved(long bytes) {
    saveBudgetBytes += bytes;
  }

  /** Releases every active reader, even if one of them throws. */
  @Override
  public void onTaskCompletion(TaskContext completed) {
    BY_TASK.remove(context, this);
    synchronized (this) {
      ended = true;
    }
    RuntimeException failure = null;
    for (PayloadSource reader : active()) {
      try {
        reader.release();
      } catch (RuntimeException e) {
        failure = failure == null ? e : failure;
      }
    }
    if (failure != null) {
      throw failure;
    }
  }
}
