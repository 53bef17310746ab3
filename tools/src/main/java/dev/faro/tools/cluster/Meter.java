package dev.faro.tools.cluster;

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

/** Measures a job, in the driver. */
public final class Meter {
  /** A job's result and its cost. */
  public record Measured<T>(T result, Measurement cost) implements Serializable {}

  private Meter() {}

  /**
   * Runs a job, then removes its shuffles, outside the measured time. Left to the garbage
   * collector, they would be written back or evicted in the time of whichever job came next.
   */
  public static <T> Measured<T> measure(SparkSession spark, Job<T> job) throws IOException {
    SparkContext context = spark.sparkContext();
    Executors.resetPeaks(spark);
    Map<String, Map<String, Long>> before = Executors.counters(spark);
    drainEvents(context);
    Stages stages = new Stages();
    context.addSparkListener(stages);
    try {
      long start = System.nanoTime();
      T result = job.run(spark);
      double seconds = (System.nanoTime() - start) / 1e9;
      Map<String, Map<String, Long>> after = Executors.counters(spark);
      drainEvents(context);

      Map<String, Long> growth = new TreeMap<>(stages.totals);
      growth.put(Measurement.PEAK_BYTES, Executors.peakBytes(spark));
      after.forEach(
          (id, counters) -> {
            Map<String, Long> earlier = before.getOrDefault(id, Map.of());
            counters.forEach(
                (name, value) ->
                    growth.merge(name, value - earlier.getOrDefault(name, 0L), Long::sum));
          });
      stages.shuffles.forEach(id -> context.cleaner().get().doCleanupShuffle(id, true));
      return new Measured<>(result, new Measurement(seconds, growth));
    } finally {
      context.removeSparkListener(stages);
    }
  }

  /** Returns Faro's counters since the application began, summed over its JVMs. */
  static Map<String, Long> totals(SparkSession spark) {
    Map<String, Long> totals = new TreeMap<>();
    for (Map<String, Long> counters : Executors.counters(spark).values()) {
      counters.forEach((name, value) -> totals.merge(name, value, Long::sum));
    }
    return totals;
  }

  private static void drainEvents(SparkContext context) throws IOException {
    try {
      context.listenerBus().waitUntilEmpty(60_000);
    } catch (TimeoutException e) {
      throw new IOException("Spark's listeners are a minute behind", e);
    }
  }

  private static final class Stages extends SparkListener {
    final Map<String, Long> totals = new ConcurrentHashMap<>();
    final Set<Integer> shuffles = ConcurrentHashMap.newKeySet();

    @Override
    public void onStageCompleted(SparkListenerStageCompleted event) {
      StageInfo stage = event.stageInfo();
      if (stage.shuffleDepId().isDefined()) {
        shuffles.add((Integer) stage.shuffleDepId().get());
        add(Measurement.SHUFFLES, 1);
      }
      TaskMetrics metrics = stage.taskMetrics();
      if (metrics != null) {
        add(Measurement.BYTES, metrics.shuffleWriteMetrics().bytesWritten());
        add(Measurement.RECORDS, metrics.shuffleWriteMetrics().recordsWritten());
        add(Measurement.LOCAL_BYTES, metrics.shuffleReadMetrics().localBytesRead());
        add(Measurement.REMOTE_BYTES, metrics.shuffleReadMetrics().remoteBytesRead());
      }
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd event) {
      if (event.taskInfo().failed()) {
        add(Measurement.FAILED_TASKS, 1);
      }
    }

    private void add(String name, long amount) {
      totals.merge(name, amount, Long::sum);
    }
  }
}
