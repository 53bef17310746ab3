package dev.faro.shuffle.client;

import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.Semaphore;

/** Time that passes only while a reader waits, and runs what was scheduled for it. */
final class FakeClock implements FetchClock {
  private final PriorityQueue<Event> events =
      new PriorityQueue<>(Comparator.comparingLong(Event::nanos).thenComparingLong(Event::order));
  private long nowNanos;
  private long scheduled;

  private record Event(long nanos, long order, Runnable action) {}

  void schedule(Duration delay, Runnable action) {
    events.add(new Event(nowNanos + delay.toNanos(), scheduled++, action));
  }

  @Override
  public long nanoTime() {
    return nowNanos;
  }

  @Override
  public boolean tryAcquire(Semaphore permits, long nanos) {
    long deadline = nowNanos + nanos;
    while (!permits.tryAcquire()) {
      if (events.isEmpty() || events.element().nanos > deadline) {
        nowNanos = deadline;
        return false;
      }
      runNext();
    }
    return true;
  }

  void runAll() {
    while (!events.isEmpty()) {
      runNext();
    }
  }

  private void runNext() {
    Event next = events.remove();
    nowNanos = next.nanos;
    next.action.run();
  }
}
