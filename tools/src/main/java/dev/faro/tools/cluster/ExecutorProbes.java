package dev.faro.tools.cluster;

import com.sun.management.OperatingSystemMXBean;
import dev.faro.shuffle.FaroShuffleManager;
import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** Waits for the executors, and reads their counters and memory use. It runs in the driver. */
final class ExecutorProbes {
  /** The counter of a process's CPU time, which includes garbage collection and Faro's threads. */
  static final String CPU_NANOS = "process.cpuNanos";

  private static final Duration START_LIMIT = Duration.ofMinutes(3);
  private static final int PROBE_ATTEMPTS = 10;

  private ExecutorProbes() {}

  /** Waits for every executor, and returns their number. */
  static int await(SparkSession spark) {
    SparkContext context = spark.sparkContext();
    int wanted = context.getConf().getInt("spark.executor.instances", 1);
    long start = System.nanoTime();
    while (!context.isStopped() && System.nanoTime() - start < START_LIMIT.toNanos()) {
      // Spark lists the driver among the executors, so one more entry is needed.
      if (context.statusTracker().getExecutorInfos().length > wanted) {
        return wanted;
      }
      LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
    }
    throw new CommandException(
        context.isStopped()
            ? "the executors failed to start"
            : wanted + " executors did not start in time; try fewer --executors or less --memory");
  }

  /** Returns the counters of the driver and of every executor, by id. */
  static Map<String, Map<String, Long>> counters(SparkSession spark) {
    Map<String, Map<String, Long>> byId = onEach(spark, unused -> ofThisExecutor());
    byId.put("driver", ofFaro());
    return byId;
  }

  /** Resets each executor's peak resident memory to its current value. */
  static void resetPeaks(SparkSession spark) {
    onEach(
        spark,
        unused -> {
          try {
            Files.writeString(Path.of("/proc/self/clear_refs"), "5");
          } catch (IOException notAllowed) {
            // Without the reset, the reported peak covers the executor's whole life.
          }
          return 0;
        });
  }

  /** Returns the sum of the executors' peak resident memory, or zero without {@code /proc}. */
  static long peakBytes(SparkSession spark) {
    return onEach(spark, unused -> peakOfThisExecutor()).values().stream()
        .mapToLong(Long::longValue)
        .sum();
  }

  private static long peakOfThisExecutor() {
    try {
      return Files.readAllLines(Path.of("/proc/self/status")).stream()
          .filter(line -> line.startsWith("VmHWM:"))
          .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
          .sum();
    } catch (IOException notLinux) {
      return 0;
    }
  }

  /** Runs a probe at least once on every executor, and returns its values by executor id. */
  static <T> Map<String, T> onEach(SparkSession spark, Function<Integer, T> probe) {
    int executors = await(spark);
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    Map<String, T> byId = new HashMap<>();
    // A task cannot be sent to a chosen executor, but Spark deals tasks out to idle ones in turn.
    for (int attempt = 1; byId.size() < executors; attempt++) {
      if (attempt > PROBE_ATTEMPTS) {
        throw new CommandException("only executors " + byId.keySet() + " take tasks");
      }
      int tasks = executors * attempt;
      byId.putAll(
          context
              .parallelize(Collections.nCopies(tasks, 0), tasks)
              .mapToPair(unused -> new Tuple2<>(SparkEnv.get().executorId(), probe.call(unused)))
              .collectAsMap());
    }
    return byId;
  }

  private static Map<String, Long> ofThisExecutor() {
    Map<String, Long> counters = ofFaro();
    counters.put(
        CPU_NANOS,
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime());
    return counters;
  }

  private static Map<String, Long> ofFaro() {
    boolean faro =
        SparkEnv.get().conf().get("spark.shuffle.manager").equals(ShuffleVariant.FARO_MANAGER);
    return new HashMap<>(faro ? FaroShuffleManager.counters() : Map.of());
  }
}
