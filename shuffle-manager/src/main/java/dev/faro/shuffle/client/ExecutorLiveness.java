package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Which executors the driver says have left. It is advice, so a driver that does not answer changes
 * nothing. Any thread may call.
 */
public final class ExecutorLiveness {
  private static final long PRESENT_NANOS = SECONDS.toNanos(2);

  /** A live executor that the driver has dropped registers again with its next heartbeat. */
  private static final long ABSENT_NANOS = SECONDS.toNanos(30);

  /** On a congested network, every reader of every executor finds some owner silent. */
  private static final Duration BETWEEN_GUESSES = Duration.ofMillis(500);

  /** A stalled reader asks ten times a second, so after this long no reader is waiting any more. */
  private static final long FORGOTTEN_NANOS = SECONDS.toNanos(10);

  private final Predicate<String> isRegistered;
  private final LongSupplier nanoClock;
  private final Map<String, Answer> answers = new ConcurrentHashMap<>();
  private final RateLimiter guesses;

  /** When each silent executor was last reported, in the order in which they are due a question. */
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
    this.guesses = new RateLimiter(BETWEEN_GUESSES, nanoClock);
  }

  /** Asks the driver only to confirm a departure, once. */
  boolean isKnownLost(String id) {
    Answer last = answers.get(id);
    return last != null && last.state != State.PRESENT && isLost(id);
  }

  /** For an executor that has failed a fetch. */
  boolean isLost(String id) {
    Answer last = answers.get(id);
    if (last != null && holds(last)) {
      return last.state != State.PRESENT;
    }
    State before = last == null ? State.PRESENT : last.state;
    // Meanwhile other threads take the last answer.
    keep(id, before);
    try {
      State now =
          isRegistered.test(id)
              ? State.PRESENT
              : before == State.ABSENT ? State.GONE_FOR_GOOD : State.ABSENT;
      keep(id, now);
      return now != State.PRESENT;
    } catch (Exception noAnswer) { // Scala throws checked exceptions without declaring them.
      return before != State.PRESENT;
    }
  }

  /**
   * For an executor that is only slow to answer. Such executors queue for their questions, so that
   * each gets one, and a call may ask the driver about another than its own.
   */
  boolean isLostRateLimited(String id) {
    Answer last = answers.get(id);
    if (last != null && holds(last)) {
      return last.state != State.PRESENT;
    }
    String due = enqueueAndTakeDue(id);
    if (due != null) {
      isLost(due);
    }
    return isKnownLost(id);
  }

  /** Returns the executor that has waited longest, or null if it is too soon for a question. */
  private synchronized @Nullable String enqueueAndTakeDue(String id) {
    long now = nanoClock.getAsLong();
    lastSilentNanos.put(id, now);
    if (!guesses.tryAcquire()) {
      return null;
    }
    lastSilentNanos.values().removeIf(silent -> now - silent > FORGOTTEN_NANOS);
    String due = lastSilentNanos.keySet().iterator().next();
    lastSilentNanos.remove(due);
    return due;
  }

  private boolean holds(Answer answer) {
    return answer.state == State.GONE_FOR_GOOD || nanoClock.getAsLong() - answer.untilNanos < 0;
  }

  private void keep(String id, State state) {
    long nanos = state == State.PRESENT ? PRESENT_NANOS : ABSENT_NANOS;
    answers.put(id, new Answer(state, nanoClock.getAsLong() + nanos));
  }
}
