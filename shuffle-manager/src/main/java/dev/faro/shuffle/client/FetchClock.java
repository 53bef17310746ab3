package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.Semaphore;

/** The clock for readers' waits and timeouts. Tests supply their own. */
public interface FetchClock {
  FetchClock SYSTEM = new FetchClock() {};

  default long nanoTime() {
    return System.nanoTime();
  }

  /** Waits at most that long for a permit, and returns whether it got one. */
  default boolean tryAcquire(Semaphore permits, long nanos) throws InterruptedException {
    return permits.tryAcquire(nanos, NANOSECONDS);
  }
}
