package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Caches the driver's answers on whether executors are still registered. They are only hints, so a
 * failed query keeps the previous answer. Thread-safe.
 */
public final class ExecutorLiveness {
  private static final long PRESENT_TTL_NANOS = SECONDS.toNanos(2);

  /** A live executor that the driver has dropped registers again with its next heartbeat. */
  private static final long ABSENT_TTL_NANOS = SECONDS.toNanos(30);

  /** Limits queries, since on a congested network every reader finds some peer silent. */
  private static final Duration QUERY_INTERVAL = Duration.ofMillis(500);

  /** Stalled readers poll every 100 ms, so an entry this old has no reader waiting on it. */
  private static final long SILENT_EXPIRY_NANOS = SECONDS.toNanos(10);

  private final Predicate<String> isRegistered;
  private final LongSupplier nanoClock;
  private final Map<String, Answer> answers = new ConcurrentHashMap<>();
  private final Map<String, Lock> queryLocks = new ConcurrentHashMap<>();
  private final RateLimiter queryLimiter;

  /** When each silent executor was last reported, in the order in which to check them. */
  private final Map<String, Long> lastSilentNanos = new LinkedHashMap<>();

  private enum State {
    PRESENT,
    ABSENT,
    GONE_FOR_GOOD
  }

  private record Answer(State state, long untilNanos) {}

  /** {@code isRegistered} asks the driver. */
  public ExecutorLiveness(Predicate<String> isRegistered, LongSupplier nanoClock) {
    this.isRegistered = isRegistered;
    this.nanoClock = nanoClock;
    this.queryLimiter = new RateLimiter(QUERY_INTERVAL, nanoClock);
  }

  /** Whether the executor is known to be lost. Queries the driver only to confirm a loss. */
  boolean isKnownLost(String id) {
    Answer last = answers.get(id);
    return last != null && last.state != State.PRESENT && (isFresh(last) || isLost(id));
  }

  /**
   * Whether an executor that failed a fetch is lost. Queries the driver unless cached, and waits
   * for a query that is under way, since the caller will blame the network otherwise.
   */
  boolean isLost(String id) {
    Lock lock = queryLocks.computeIfAbsent(id, first -> new ReentrantLock());
    try {
      lock.lockInterruptibly();
    } catch (InterruptedException killed) {
      Thread.currentThread().interrupt();
      return false;
    }
    try {
      return cachedOrQueried(id);
    } finally {
      lock.unlock();
    }
  }

  private boolean cachedOrQueried(String id) {
    Answer last = answers.get(id);
    if (last != null && isFresh(last)) {
      return last.state != State.PRESENT;
    }
    State before = last == null ? State.PRESENT : last.state;
    // Renew the previous answer, so that readers that need no new one go on meanwhile.
    cache(id, before);
    try {
      State now =
          isRegistered.test(id)
              ? State.PRESENT
              : before == State.ABSENT ? State.GONE_FOR_GOOD : State.ABSENT;
      cache(id, now);
      return now != State.PRESENT;
    } catch (Exception noAnswer) { // Scala throws checked exceptions without declaring them.
      cache(id, before);
      return before != State.PRESENT;
    }
  }

  /**
   * Like {@link #isLost}, for an executor that is only slow to answer. Such executors are checked
   * in turn at a limited rate, so a call may query the driver about a different one.
   */
  boolean isLostRateLimited(String id) {
    Answer last = answers.get(id);
    if (last != null && isFresh(last)) {
      return last.state != State.PRESENT;
    }
    String due = enqueueAndTakeDue(id);
    if (due != null) {
      isLost(due);
    }
    return isKnownLost(id);
  }

  /** Returns the executor that has waited longest, or null if it is too soon for a query. */
  private synchronized @Nullable String enqueueAndTakeDue(String id) {
    long now = nanoClock.getAsLong();
    lastSilentNanos.put(id, now);
    if (!queryLimiter.tryAcquire()) {
      return null;
    }
    lastSilentNanos.values().removeIf(silent -> now - silent > SILENT_EXPIRY_NANOS);
    String due = lastSilentNanos.keySet().iterator().next();
    lastSilentNanos.remove(due);
    return due;
  }

  private boolean isFresh(Answer answer) {
    return answer.state == State.GONE_FOR_GOOD || nanoClock.getAsLong() - answer.untilNanos < 0;
  }

  private void cache(String id, State state) {
    long nanos = state == State.PRESENT ? PRESENT_TTL_NANOS : ABSENT_TTL_NANOS;
    answers.put(id, new Answer(state, nanoClock.getAsLong() + nanos));
  }
}
