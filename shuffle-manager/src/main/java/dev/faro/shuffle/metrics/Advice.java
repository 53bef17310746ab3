package dev.faro.shuffle.metrics;

import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.metrics.FaroEvent.Executor;
import dev.faro.shuffle.metrics.FaroEvent.Fill;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Says which pool is too small, and what size would have held the largest shuffle. */
final class Advice {
  /** One executor's shortfall. Advice follows the largest, since all share one setting. */
  private record Need(String executor, Fill fill) {
    long bytes() {
      return Units.poolFor(fill.capBytes() + fill.shortfallBytes());
    }
  }

  private Advice() {}

  static List<String> of(List<Executor> executors) {
    List<String> advice = new ArrayList<>();
    greatest(executors, "host")
        .ifPresent(
            need ->
                advice.add(
                    sentence("host", need, Setting.HOST_SIZE)
                        + " On YARN and Kubernetes, also raise spark.executor.memoryOverhead by "
                        + Units.asSetting(need.bytes() - need.fill.capBytes())
                        + "."));
    greatest(executors, "device")
        .ifPresent(
            need ->
                advice.add(
                    sentence("device", need, Setting.DEVICE_SIZE)
                        + " If the GPU has no such room, add executors."));
    return advice;
  }

  private static Optional<Need> greatest(List<Executor> executors, String pool) {
    List<Need> needs = new ArrayList<>();
    for (Executor executor : executors) {
      Fill fill = executor.pools().get(pool);
      if (fill != null && fill.shortfallBytes() > 0) {
        needs.add(new Need(executor.id(), fill));
      }
    }
    return needs.stream().max(Comparator.comparingLong(Need::bytes));
  }

  private static String sentence(String pool, Need need, Setting<Long> setting) {
    return "Faro's %s pool is too small: on executor %s, %s of one shuffle did not fit. Set %s=%s."
        .formatted(
            pool,
            need.executor,
            Units.size(need.fill.shortfallBytes()),
            setting.key(),
            Units.asSetting(need.bytes()));
  }
}
