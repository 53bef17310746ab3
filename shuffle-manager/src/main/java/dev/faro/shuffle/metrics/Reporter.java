package dev.faro.shuffle.metrics;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Sends reports to the driver: one at a time, only when they differ, and no more often than the
 * driver asks. Not thread-safe.
 */
final class Reporter {
  private static final long RETRY_MILLIS = 10_000;

  /** A failure or two are normal while an application stops. */
  private static final int FAILURES_WORTH_A_WARNING = 3;

  private final ToLongFunction<byte[]> driver;
  private final LogOnce log;
  private @Nullable Report delivered;
  private long lastNanos;
  private long pauseNanos;
  private int failures;

  /** {@code driver} takes a report, and returns the milliseconds to wait before the next. */
  Reporter(ToLongFunction<byte[]> driver, LogOnce log) {
    this.driver = driver;
    this.log = log;
  }

  void sendIfDue(Report report, long nowNanos) {
    if (report.equals(delivered) || (pauseNanos > 0 && nowNanos - lastNanos < pauseNanos)) {
      return;
    }
    lastNanos = nowNanos;
    try {
      pauseNanos = MILLISECONDS.toNanos(driver.applyAsLong(report.toBytes()));
      delivered = report;
      failures = 0;
    } catch (Exception e) {
      // Scala throws checked exceptions undeclared.
      pauseNanos = MILLISECONDS.toNanos(RETRY_MILLIS);
      if (++failures == FAILURES_WORTH_A_WARNING) {
        log.warn(
            Reporter.class,
            ("cannot report to the driver (%s), whose metrics and tab will lag; shuffles are not"
                    + " affected. Give the driver and the executors the same jar.")
                .formatted(e.getCause() == null ? e : e.getCause()));
      }
    }
  }
}
