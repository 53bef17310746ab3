package dev.faro.tools.cluster;

import java.io.Serializable;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The wall time and the counters of one job.
 *
 * @param counters how much Faro's counters and Spark's metrics grew, summed over the JVMs
 */
public record JobMetrics(double wallSeconds, Map<String, Long> counters) implements Serializable {
  static final String SHUFFLES = "spark.shuffles";
  static final String BYTES = "spark.bytesWritten";
  static final String RECORDS = "spark.recordsWritten";
  static final String LOCAL_BYTES = "spark.localBytesRead";
  static final String REMOTE_BYTES = "spark.remoteBytesRead";
  static final String FAILED_TASKS = "spark.failedTasks";
  static final String WIRE_BYTES = "link.bytesSent";

  /** Peak resident memory. Runs are combined by taking its maximum instead of its sum. */
  static final String PEAK_BYTES = "process.peakBytes";

  public static JobMetrics sum(Collection<JobMetrics> measurements) {
    Map<String, Long> counters = new TreeMap<>();
    for (JobMetrics each : measurements) {
      each.counters.forEach(
          (name, value) ->
              counters.merge(name, value, name.equals(PEAK_BYTES) ? Long::max : Long::sum));
    }
    return new JobMetrics(
        measurements.stream().mapToDouble(JobMetrics::wallSeconds).sum(), counters);
  }

  /** Returns the mean of some runs. Failed tasks are summed, so that none is rounded away. */
  public static JobMetrics mean(Collection<JobMetrics> runs) {
    JobMetrics sum = sum(runs);
    Map<String, Long> counters = new TreeMap<>(sum.counters);
    counters.replaceAll(
        (name, value) ->
            name.equals(FAILED_TASKS) || name.equals(PEAK_BYTES) ? value : value / runs.size());
    return new JobMetrics(sum.wallSeconds / runs.size(), counters);
  }

  public long counter(String name) {
    return counters.getOrDefault(name, 0L);
  }

  public double cpuSeconds() {
    return counter(ExecutorProbes.CPU_NANOS) / 1e9;
  }

  public long peakBytes() {
    return counter(PEAK_BYTES);
  }

  public long shuffles() {
    return counter(SHUFFLES);
  }

  /** Returns Spark's write metric: after compression for stock, before it for Faro. */
  public long shuffledBytes() {
    return counter(BYTES);
  }

  /** Returns what the test hosts and the driver sent to each other, or zero without test hosts. */
  public long wireBytes() {
    return counter(WIRE_BYTES);
  }

  public long shuffledRecords() {
    return counter(RECORDS);
  }

  public long failedTasks() {
    return counter(FAILED_TASKS);
  }

  /** Returns the tiers that map output was written to, with their shares. */
  public String tier() {
    return shares(servedByFaro() ? faroTiers() : Map.of("files", shuffledBytes()));
  }

  /** Returns the routes by which map output reached the reducers, with their shares. */
  public String route() {
    Map<String, Long> routes = new LinkedHashMap<>();
    if (servedByFaro()) {
      routes.put("in place", counter("read.bytes.local"));
      for (String transport : List.of("cma", "shm", "tcp", "rdma", "cuda_ipc", "other")) {
        routes.put("UCX " + transport, counter("read.bytes.ucx." + transport));
      }
      routes.put("Spark's transport", counter("read.bytes.spark"));
      routes.put("files", counter("read.bytes.files"));
    } else {
      routes.put("local files", counter(LOCAL_BYTES));
      routes.put("Spark's transport", counter(REMOTE_BYTES));
    }
    return shares(routes);
  }

  private boolean servedByFaro() {
    return faroTiers().values().stream().anyMatch(bytes -> bytes > 0);
  }

  private Map<String, Long> faroTiers() {
    Map<String, Long> tiers = new LinkedHashMap<>();
    for (String tier : List.of("host", "device", "managed", "disk")) {
      tiers.put(tier, counter("write.bytes." + tier));
    }
    return tiers;
  }

  private static String shares(Map<String, Long> bytes) {
    long total = bytes.values().stream().mapToLong(Long::longValue).sum();
    if (total == 0) {
      return "-";
    }
    return bytes.entrySet().stream()
        .filter(part -> part.getValue() > 0)
        .map(part -> part.getKey() + share(part.getValue(), total))
        .collect(Collectors.joining(", "));
  }

  private static String share(long part, long total) {
    long percent = Math.round(100.0 * part / total);
    return part == total ? "" : percent == 0 ? " <1%" : " " + percent + "%";
  }
}
