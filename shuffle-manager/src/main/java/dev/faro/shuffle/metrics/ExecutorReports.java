package dev.faro.shuffle.metrics;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** On the driver, the latest report of each live executor. Thread-safe. */
final class ExecutorReports {
  /** However many executors there are, the driver asks for at most 100 reports a second. */
  private static final long PAUSE_MILLIS_PER_EXECUTOR = 10;

  static final Comparator<String> AS_NUMBERS =
      Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

  private final Map<String, Report> latest = new ConcurrentHashMap<>();
  private final Gauges gauges;

  ExecutorReports(Gauges gauges) {
    this.gauges = gauges;
  }

  /** Takes an encoded report, and returns the milliseconds to wait before that executor's next. */
  synchronized long post(byte[] message) {
    Report report = Report.fromBytes(message);
    String executor = report.origin().executor();
    if (latest.put(executor, report) == null) {
      gauges.add(
          executor,
          counter -> {
            Report now = latest.get(executor);
            return now == null ? 0 : now.get(counter);
          });
    }
    return latest.size() * PAUSE_MILLIS_PER_EXECUTOR;
  }

  synchronized void keepOnly(Set<String> live) {
    for (String executor : List.copyOf(latest.keySet())) {
      if (!live.contains(executor)) {
        gauges.remove(executor);
        latest.remove(executor);
      }
    }
  }

  List<Report> reports() {
    return latest.values().stream()
        .sorted(Comparator.comparing(report -> report.origin().executor(), AS_NUMBERS))
        .toList();
  }
}
