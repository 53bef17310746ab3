package dev.faro.it.harness;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Polls for a state that another thread or process brings about. */
public final class Await {
  private Await() {}

  /** Returns the first value that is {@code done}, or fails after 30 s with the last one seen. */
  public static <T> T until(String what, Supplier<T> probe, Predicate<T> done) {
    return until(what, Duration.ofSeconds(30), probe, done);
  }

  public static <T> T until(String what, Duration limit, Supplier<T> probe, Predicate<T> done) {
    long start = System.nanoTime();
    while (true) {
      T value = probe.get();
      if (done.test(value)) {
        return value;
      }
      if (System.nanoTime() - start > limit.toNanos()) {
        throw new AssertionError("Timed out waiting until " + what + "; last saw " + value);
      }
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
  }
}
