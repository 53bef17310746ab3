package dev.faro.tools.cluster;

import dev.faro.tools.launcher.TestHosts;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.sql.SparkSession;

/** Runs a job in the driver, and collects its wall time, Spark's metrics and Faro's counters. */
public final class MetricsCollector {
  /** A job's result and its metrics. */
  public record Measured<T>(T result, JobMetrics metrics) implements Serializable {}

  private MetricsCollector() {}

  /**
   * Runs a job, then removes its shuffles, outside the measured time. Left to the garbage
   * collector, they would be written back or spilled while the next job is being timed.
   */
  public static <T> Measured<T> measure(SparkSession spark, Job<T> job) throws IOException {
    SparkContext context = spark.sparkContext();
    ExecutorProbes.resetPeaks(spark);
    Map<String, Map<String, Long>> before = ExecutorProbes.counters(spark);
    drainEvents(context);
    StageListener stages = new StageListener();
    context.addSparkListener(stages);
    try {
      long sentBefore = bytesSent(context);
      long start = System.nanoTime();
      T result = job.run(spark);
      double seconds = (System.nanoTime() - start) / 1e9;
      long sent = bytesSent(context) - sentBefore;
      Map<String, Map<String, Long>> after = ExecutorProbes.counters(spark);
      drainEvents(context);

      Map<String, Long> growth = new TreeMap<>(stages.totals);
      growth.put(JobMetrics.PEAK_BYTES, ExecutorProbes.peakBytes(spark));
      if (sent > 0) {
        growth.put(JobMetrics.WIRE_BYTES, sent);
      }
      after.forEach(
          (id, counters) -> {
            Map<String, Long> earlier = before.getOrDefault(id, Map.of());
            counters.forEach(
                (name, value) ->
                    growth.merge(name, value - earlier.getOrDefault(name, 0L), Long::sum));
          });
      stages.shuffles.forEach(id -> context.cleaner().get().doCleanupShuffle(id, true));
      return new Measured<>(result, new JobMetrics(seconds, growth));
    } finally {
      context.removeSparkListener(stages);
    }
  }

  /** Returns Faro's counters since the application began, summed over its JVMs. */
  static Map<String, Long> totals(SparkSession spark) {
    Map<String, Long> totals = new TreeMap<>();
    for (Map<String, Long> counters : ExecutorProbes.counters(spark).values()) {
      counters.forEach((name, value) -> totals.merge(name, value, Long::sum));
    }
    return totals;
  }

  private static long bytesSent(SparkContext context) throws IOException {
    return context.conf().contains(TestHosts.ISOLATION) ? TestHosts.bytesSent() : 0;
  }

  private static void drainEvents(SparkContext context) throws IOException {
    try {
      context.listenerBus().waitUntilEmpty(60_000);
    } catch (TimeoutException e) {
      throw new IOException("Spark's listeners are a minute behind", e);
    }
  }

  private static final class StageListener extends SparkListener {
    final Map<String, Long> totals = new ConcurrentHashMap<>();
    final Set<Integer> shuffles = ConcurrentHashMap.newKeySet();

    @Override
    public void onStageCompleted(SparkListenerStageCompleted event) {
      StageInfo stage = event.stageInfo();
      if (stage.shuffleDepId().isDefined()) {
        shuffles.add((Integer) stage.shuffleDepId().get());
        add(JobMetrics.SHUFFLES, 1);
      }
      TaskMetrics metrics = stage.taskMetrics();
      if (metrics != null) {
        add(JobMetrics.BYTES, metrics.shuffleWriteMetrics().bytesWritten());
        add(JobMetrics.RECORDS, metrics.shuffleWriteMetrics().recordsWritten());
        add(JobMetrics.LOCAL_BYTES, metrics.shuffleReadMetrics().localBytesRead());
        add(JobMetrics.REMOTE_BYTES, metrics.shuffleReadMetrics().remoteBytesRead());
      }
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd event) {
      if (event.taskInfo().failed()) {
        add(JobMetrics.FAILED_TASKS, 1);
      }
    }

    private void add(String name, long amount) {
      totals.merge(name, amount, Long::sum);
    }
  }
}
