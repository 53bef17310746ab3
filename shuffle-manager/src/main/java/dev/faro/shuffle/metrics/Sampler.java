package dev.faro.shuffle.metrics;

import dev.faro.memory.Pool;
import dev.faro.shuffle.metrics.FaroEvent.Fill;
import dev.faro.shuffle.metrics.Report.Rate;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Makes this executor's reports, from counters that tasks keep anyway. Thread-safe. */
final class Sampler {
  private final Report.Origin origin;
  private final List<Pool> tiers;
  private final Pool receive;
  private final Pool staging;
  private final Overflow overflow;
  private final LogOnce log;
  private final Meter writes = new Meter(Overflow.written(), System.nanoTime());
  private final Meter reads = new Meter(read(), System.nanoTime());
  private List<String> sentWarnings = List.of();

  Sampler(
      Report.Origin origin,
      List<Pool> tiers,
      Pool receive,
      Pool staging,
      Overflow overflow,
      LogOnce log) {
    this.origin = origin;
    this.tiers = tiers;
    this.receive = receive;
    this.staging = staging;
    this.overflow = overflow;
    this.log = log;
  }

  synchronized Report sample(long nowNanos) {
    Map<String, Long> counters = new HashMap<>(Counter.snapshot());
    counters.values().removeIf(value -> value == 0);
    Map<String, Fill> pools = tiers();
    pools.put("receive", fill(receive, 0));
    pools.put("staging", fill(staging, 0));
    return new Report(
        origin,
        counters,
        pools,
        writes.rate(Overflow.written(), nowNanos),
        reads.rate(read(), nowNanos),
        log.warnings());
  }

  /** Takes what has been counted since the last call, or returns nothing if nothing has. */
  synchronized Optional<TaskReport> takeTaskReport() {
    Map<Integer, Map<String, Long>> counts = UnsentCounts.OF_THIS_JVM.take();
    if (counts.isEmpty()) {
      return Optional.empty();
    }
    List<String> warnings = log.warnings();
    List<String> toSend = warnings.equals(sentWarnings) ? List.of() : warnings;
    sentWarnings = warnings;
    Rate none = new Rate(0, 0);
    return Optional.of(
        new TaskReport(new Report(origin, Map.of(), tiers(), none, none, toSend), counts));
  }

  private Map<String, Fill> tiers() {
    Map<String, Fill> pools = new LinkedHashMap<>();
    for (Pool tier : tiers) {
      long shortfall =
          switch (tier.kind()) {
            case HOST -> overflow.mostOnDiskBytes();
            case DEVICE -> Math.max(0, overflow.mostDeviceBlockBytes() - tier.capBytes());
            case MANAGED -> 0;
          };
      pools.put(tier.kind().name().toLowerCase(Locale.ROOT), fill(tier, shortfall));
    }
    pools.put("disk", new Fill(Counter.USED_DISK.value(), 0, 0));
    return pools;
  }

  private static Fill fill(Pool pool, long shortfallBytes) {
    return new Fill(pool.usedBytes(), pool.capBytes(), shortfallBytes);
  }

  private static long read() {
    return Counter.READ_LOCAL.value()
        + Counter.READ_UCX.value()
        + Counter.READ_SPARK.value()
        + Counter.READ_FILES.value();
  }

  /** Turns a growing total into a rate. */
  static final class Meter {
    private long bytes;
    private long nanos;
    private long peak;

    Meter(long bytes, long nanos) {
      this.bytes = bytes;
      this.nanos = nanos;
    }

    Rate rate(long nowBytes, long nowNanos) {
      long rate = (long) ((nowBytes - bytes) * 1e9 / Math.max(1, nowNanos - nanos));
      bytes = nowBytes;
      nanos = nowNanos;
      peak = Math.max(peak, rate);
      return new Rate(rate, peak);
    }
  }
}
