package dev.faro.shuffle.metrics;

import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.metrics.Report.Fill;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Says which pool is too small, and what size would have held the largest shuffle. */
final class Advice {
  private static final long MIB = 1 << 20;
  private static final long GIB = 1 << 30;

  /** One executor's shortfall. Advice follows the largest, since all share one setting. */
  private record Need(String executor, Fill fill) {
    /** Returns the size to advise, plus a quarter for fragmentation and uneven map placement. */
    long bytes() {
      long bytes = (fill.capBytes() + fill.shortfallBytes()) / 4 * 5;
      return roundUp(Math.max(bytes, fill.capBytes() + 1), bytes > 4 * GIB ? GIB : 16 * MIB);
    }
  }

  private Advice() {}

  static List<String> of(List<Report> reports) {
    List<String> advice = new ArrayList<>();
    greatest(reports, "host")
        .ifPresent(
            need ->
                advice.add(
                    sentence("host", need, Setting.HOST_SIZE)
                        + " On YARN and Kubernetes, also raise spark.executor.memoryOverhead by "
                        + asSetting(need.bytes() - need.fill.capBytes())
                        + "."));
    greatest(reports, "device")
        .ifPresent(
            need ->
                advice.add(
                    sentence("device", need, Setting.DEVICE_SIZE)
                        + " If the GPU has no such room, add executors."));
    return advice;
  }

  private static Optional<Need> greatest(List<Report> reports, String pool) {
    List<Need> needs = new ArrayList<>();
    for (Report report : reports) {
      Fill fill = report.pools().get(pool);
      if (fill != null && fill.shortfallBytes() > 0) {
        needs.add(new Need(report.origin().executor(), fill));
      }
    }
    return needs.stream().max(Comparator.comparingLong(Need::bytes));
  }

  private static String sentence(String pool, Need need, Setting<Long> setting) {
    return "The %s pool is too small: on executor %s, %s of one shuffle did not fit. Set %s=%s."
        .formatted(
            pool,
            need.executor,
            Html.size(need.fill.shortfallBytes()),
            setting.key(),
            asSetting(need.bytes()));
  }

  private static String asSetting(long bytes) {
    long mebibytes = roundUp(bytes, MIB) / MIB;
    return mebibytes % 1024 == 0 ? mebibytes / 1024 + "g" : mebibytes + "m";
  }

  private static long roundUp(long bytes, long unit) {
    return (bytes + unit - 1) / unit * unit;
  }
}
