package dev.faro.shuffle.metrics;

import dev.faro.shuffle.config.Release;
import dev.faro.shuffle.metrics.FaroEvent.Executor;
import dev.faro.shuffle.metrics.FaroEvent.Fill;
import dev.faro.shuffle.metrics.FaroEvent.PoolUse;
import dev.faro.shuffle.metrics.FaroEvent.Shuffle;
import dev.faro.shuffle.metrics.FaroEvent.Warning;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.util.CollectionAccumulator;

/**
 * On the driver, turns the tasks' reports into a {@link FaroEvent} at the end of each stage, and
 * logs a summary at the end of the application. One listener thread calls it, unless stated.
 */
final class Recorder extends SparkListener {
  private static final long SAMPLE_MILLIS = 1000;
  private static final long EVENT_MILLIS = 60_000;
  private static final int MAX_NAME_CHARS = 200;

  private final CollectionAccumulator<byte[]> taskReports;
  private final Summary summary;
  private final Consumer<FaroEvent> eventLog;
  private final LogOnce log;
  private final Map<Integer, String> fallbacks = new ConcurrentHashMap<>();
  private final Map<String, Map<String, Fill>> livePools = new HashMap<>();
  private List<String> driverWarnings = List.of();
  private long lastSampleMillis;

  // The next event.
  private final Map<Integer, Shuffle> shuffles = new LinkedHashMap<>();
  private final Map<String, Executor> executors = new LinkedHashMap<>();
  private final List<PoolUse> poolUse = new ArrayList<>();
  private final Set<Warning> warnings = new LinkedHashSet<>();

  Recorder(
      CollectionAccumulator<byte[]> taskReports,
      Summary summary,
      Consumer<FaroEvent> eventLog,
      LogOnce log) {
    this.taskReports = taskReports;
    this.summary = summary;
    this.eventLog = eventLog;
    this.log = log;
  }

  /** Notes why the sort shuffle serves a shuffle. Any thread may call. */
  void fallsBack(int shuffleId, String cause) {
    fallbacks.put(shuffleId, cause);
  }

  /** Any thread may call. */
  void forget(int shuffleId) {
    fallbacks.remove(shuffleId);
  }

  @Override
  public void onStageSubmitted(SparkListenerStageSubmitted submitted) {
    StageInfo stage = submitted.stageInfo();
    if (stage.shuffleDepId().isDefined()) {
      int id = (Integer) stage.shuffleDepId().get();
      String description =
          submitted.properties() == null
              ? null
              : submitted.properties().getProperty("spark.job.description");
      String name =
          StringUtils.abbreviate(
              Objects.requireNonNullElse(description, stage.name()), MAX_NAME_CHARS);
      String fallback = fallbacks.getOrDefault(id, "");
      shuffles.merge(id, new Shuffle(id, stage.stageId(), name, fallback, Map.of()), Shuffle::plus);
      if (lastSampleMillis == 0) {
        samplePools();
      }
    }
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    if (takeReports() && System.currentTimeMillis() - lastSampleMillis >= SAMPLE_MILLIS) {
      samplePools();
      if (lastSampleMillis - poolUse.get(0).timeMillis() >= EVENT_MILLIS) {
        writeEvent();
      }
    }
  }

  @Override
  public void onStageCompleted(SparkListenerStageCompleted completed) {
    writeEvent();
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
    takeReports();
    livePools.remove(removed.executorId());
  }

  @Override
  public void onApplicationEnd(SparkListenerApplicationEnd end) {
    writeEvent();
    if (!summary.isEmpty()) {
      List<String> sizes = Advice.of(summary.view().executors());
      summary.sentences().forEach(sentence -> log.conclude(sentence, sizes.contains(sentence)));
    }
  }

  /** Returns whether there were any. */
  private boolean takeReports() {
    List<byte[]> reports;
    // The scheduler merges into the accumulator under this lock.
    synchronized (taskReports) {
      reports = taskReports.value();
      taskReports.reset();
    }
    reports.forEach(bytes -> add(TaskReport.fromBytes(bytes)));
    return !reports.isEmpty();
  }

  private void add(TaskReport report) {
    Report.Origin origin = report.executor().origin();
    Map<String, Fill> pools = report.executor().pools();
    report
        .counts()
        .forEach(
            (id, counters) -> {
              shuffles.merge(id, Shuffle.ofCounters(id, counters), Shuffle::plus);
              executors.merge(
                  origin.executor(),
                  new Executor(origin.executor(), origin.host(), origin.ucx(), pools, counters),
                  Executor::plus);
            });
    livePools.put(origin.executor(), pools);
    report
        .executor()
        .warnings()
        .forEach(text -> warnings.add(new Warning(origin.executor(), text)));
  }

  private void samplePools() {
    lastSampleMillis = System.currentTimeMillis();
    poolUse.add(
        new PoolUse(
            lastSampleMillis, used("host"), used("device") + used("managed"), used("disk")));
  }

  private long used(String pool) {
    return livePools.values().stream()
        .map(pools -> pools.get(pool))
        .filter(Objects::nonNull)
        .mapToLong(Fill::usedBytes)
        .sum();
  }

  private void writeEvent() {
    takeReports();
    List<String> now = log.warnings();
    now.stream()
        .filter(text -> !driverWarnings.contains(text))
        .forEach(text -> warnings.add(new Warning("driver", text)));
    driverWarnings = now;
    if (shuffles.isEmpty() && warnings.isEmpty()) {
      return;
    }
    samplePools();
    FaroEvent event =
        new FaroEvent(
            FaroEvent.VERSION,
            Release.VERSION,
            List.copyOf(shuffles.values()),
            List.copyOf(executors.values()),
            List.copyOf(poolUse),
            List.copyOf(warnings));
    shuffles.clear();
    executors.clear();
    poolUse.clear();
    warnings.clear();
    summary.add(event);
    eventLog.accept(event);
  }
}
