package dev.faro.shuffle.metrics;

import dev.faro.shuffle.FaroShuffleManager;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The metrics' lines in {@code public-surface.txt}. */
public final class MetricSurface {
  private MetricSurface() {}

  /** Metrics that exist for every counter share one line, and any other has its own. */
  public static List<String> lines() {
    Gauges gauges = new Gauges();
    gauges.add("ID", counter -> 0);
    Set<String> names = new TreeSet<>(gauges.metricRegistry().getGauges().keySet());
    Set<String> others = new TreeSet<>(gauges.metricRegistry().getNames());
    String start = "metric " + gauges.sourceName() + ".";
    List<String> lines = new ArrayList<>();
    for (String prefix : List.of("", "executor.ID.")) {
      List<String> all =
          FaroShuffleManager.counters().keySet().stream().map(prefix::concat).toList();
      if (names.containsAll(all)) {
        lines.add(start + prefix + "COUNTER");
        all.forEach(others::remove);
      }
    }
    others.forEach(name -> lines.add(start + name));
    return lines;
  }
}
