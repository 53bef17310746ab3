package dev.faro.shuffle.client;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;

/** Enforces a minimum gap between queries to the driver, across all tasks. Thread-safe. */
final class RateLimiter {
  private final long gapNanos;
  private final LongSupplier nanoClock;
  private final AtomicLong nextNanos;

  RateLimiter(Duration gap, LongSupplier nanoClock) {
    this.gapNanos = gap.toNanos();
    this.nanoClock = nanoClock;
    this.nextNanos = new AtomicLong(nanoClock.getAsLong());
  }

  /** Returns true to the first caller, and then to one after each gap. */
  boolean tryAcquire() {
    long now = nanoClock.getAsLong();
    long next = nextNanos.get();
    return now - next >= 0 && nextNanos.compareAndSet(next, now + gapNanos);
  }
}
