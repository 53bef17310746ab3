package dev.faro.tools.cluster;

import dev.faro.tools.cli.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The lines of a report that tell the user of fallbacks, spills, warnings and retried tasks. */
public final class RunWarnings {
  private RunWarnings() {}

  /** Returns Faro's fallbacks since it started, then its warnings, which give cause and remedy. */
  public static List<String> of(Application faro) throws IOException {
    List<String> lines = fallbacks(faro.counters());
    faro.warnings().forEach(warning -> lines.add("Warning: " + warning));
    return lines;
  }

  /** Returns a line if a variant's measured runs had to retry tasks. */
  public static List<String> of(ShuffleVariant variant, JobMetrics runs) {
    return runs.failedTasks() == 0
        ? List.of()
        : List.of(
            runs.failedTasks() + " tasks failed on " + variant.label() + " and were run again.");
  }

  static List<String> fallbacks(Map<String, Long> counters) {
    List<String> lines = new ArrayList<>();
    if (counters.getOrDefault("fallback.ucx", 0L) > 0) {
      lines.add(
          "Fallback: UCX did not start, so blocks went over Spark's transport. If it is missing,"
              + " install it (apt install libucx0), or install micromamba and run mvn -DskipTests"
              + " package.");
    }
    if (counters.getOrDefault("fallback.gpu", 0L) > 0) {
      lines.add("Fallback: the GPU did not start, so map output went to the other tiers.");
    }
    if (counters.getOrDefault("fallback.peers", 0L) > 0) {
      lines.add("Fallback: UCX failed between some executors, which used Spark's transport.");
    }
    if (counters.getOrDefault("fallback.shuffles", 0L) > 0) {
      lines.add("Fallback: Faro handed shuffles to the sort shuffle; their times are not Faro's.");
    }
    if (counters.getOrDefault("fallback.rapids", 0L) > 0) {
      lines.add("Fallback: some of RAPIDS' exchanges went through host memory; the log says why.");
    }
    long evicted = counters.getOrDefault("evict.bytes", 0L);
    if (evicted > 0) {
      lines.add("Faro's pool filled, and " + Table.bytes(evicted) + " moved to a slower tier.");
    }
    return lines;
  }
}
