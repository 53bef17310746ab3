package dev.faro.shuffle;

import dev.faro.shuffle.client.MapLocations;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.JobSettings;
import dev.faro.shuffle.compat.RunningManager;
import dev.faro.shuffle.compat.Serializers;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.config.SettingWarnings;
import dev.faro.shuffle.fallback.BlockIdReadListener;
import dev.faro.shuffle.fallback.FallbackPolicy;
import dev.faro.shuffle.fallback.FallbackPolicy.Reason;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.metrics.Monitor;
import dev.faro.shuffle.rapids.ExchangeRoutes;
import dev.faro.shuffle.rapids.GpuReserve;
import dev.faro.shuffle.records.FaroReader;
import dev.faro.shuffle.records.FaroWriter;
import dev.faro.shuffle.records.ShuffleFormat;
import dev.faro.shuffle.server.FaroResolver;
import dev.faro.shuffle.server.SparkShuffleFiles;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.DeviceHeap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.IndexShuffleBlockResolver;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.jspecify.annotations.Nullable;

/**
 * The value for {@code spark.shuffle.manager}. It keeps map output in memory that is registered
 * with UCX, and leaves to the inherited sort shuffle what it cannot serve safely.
 */
public final class FaroShuffleManager extends SortShuffleManager {
  private final FaroConf conf;
  private final LogOnce log = new LogOnce();
  private final Monitor monitor = new Monitor(log);
  private final Serializers serializers = new Serializers();
  private final BlockIdReadListener blockIdReads = new BlockIdReadListener(log);
  private final ShuffleFormats formats;
  private final FallbackPolicy fallback;
  private final SettingWarnings settingWarnings;
  private final FaroResolver resolver;

  /** Created by the first task that shuffles, so it stays null on a cluster's driver. */
  private volatile @Nullable ExecutorEnv env;

  private volatile boolean stopped;

  /** Throws {@link IllegalArgumentException} for a setting that is unknown or has a bad value. */
  public FaroShuffleManager(SparkConf sparkConf) {
    super(sparkConf);
    conf = FaroConf.of(sparkConf);
    formats = new ShuffleFormats(conf, serializers);
    settingWarnings = new SettingWarnings(sparkConf);
    warn(settingWarnings.ofApplication());
    fallback = new FallbackPolicy(conf, JobSettings::get, SortShuffleManager.class);
    resolver = FaroResolver.around(super.shuffleBlockResolver(), this::store);
    DeviceHeap.setManagerHeap(() -> conf.memory().wantsGpu() ? env().deviceHeap() : null);
    ExchangeRoutes.logTo(log);
    GpuReserve.addTo(sparkConf, conf.memory(), log);
  }

  /**
   * Returns this JVM's counters, by name. They are the running manager's, even if the caller's
   * class loader holds another copy of this class.
   */
  public static Map<String, Long> counters() {
    return RunningManager.find()
        .filter(manager -> !(manager instanceof FaroShuffleManager))
        .map(otherCopy -> RunningManager.<Map<String, Long>>call(otherCopy, "counters"))
        .orElseGet(Counter::snapshot);
  }

  @Override
  public <K, V, C> ShuffleHandle registerShuffle(
      int shuffleId, ShuffleDependency<K, V, C> dependency) {
    ShuffleFormats.check(dependency);
    monitor.startOnDriver(dependency);
    SparkContext context = dependency.rdd().context();
    warn(settingWarnings.ofJob(context.getLocalProperties()));
    Optional<Reason> reason = fallback.decide();
    if (reason.isPresent()) {
      noteFallback(reason.get());
      monitor.fallsBack(shuffleId, reason.get().cause());
      return super.registerShuffle(shuffleId, dependency);
    }
    if (conf.migrationRequested() && !conf.migration()) {
      log.warn(
          "migration",
          "migrates no output under spark.shuffle.useOldFetchProtocol, so the maps of a"
              + " decommissioned executor run again; unset that.");
    }
    blockIdReads.watch(context, shuffleId);
    return new FaroHandle<>(shuffleId, dependency, monitor.taskReports());
  }

  private void warn(List<String> warnings) {
    warnings.forEach(message -> log.warn(message, message));
  }

  private void noteFallback(Reason reason) {
    if (conf.required() && !reason.allowedWhenRequired()) {
      throw new IllegalStateException(
          "Faro cannot serve shuffles, because %s; %s, or unset %s to use the sort shuffle"
              .formatted(reason.cause(), reason.cure(), Setting.REQUIRED.key()));
    }
    Counter.FALLBACK_SHUFFLES.add(1);
    log.warn(
        reason,
        "leaves shuffles to Spark's sort shuffle, because %s; %s."
            .formatted(reason.cause(), reason.cure()));
  }

  /** {@link FallbackPolicy#currentCause} calls this by reflection. */
  Optional<String> fallbackCause() {
    return fallback.decide().map(Reason::cause);
  }

  @Override
  public <K, V> ShuffleWriter<K, V> getWriter(
      ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
    if (!FaroHandle.isFaros(handle)) {
      return super.getWriter(handle, mapId, context, metrics);
    }
    ShuffleDependency<K, V, Object> dependency = FaroHandle.dependencyOf(handle);
    ShuffleFormat<K, V> format = formats.of(dependency, context, env().store());
    monitor.reportAtEnd(context, FaroHandle.taskReportsOf(handle));
    monitor.mapStarts(handle.shuffleId(), formats.usesDeviceFormat(dependency), context);
    return new FaroWriter<>(env().writerContext(), dependency, mapId, format, metrics);
  }

  @Override
  public <K, C> ShuffleReader<K, C> getReader(
      ShuffleHandle handle,
      int startMap,
      int endMap,
      int startPartition,
      int endPartition,
      TaskContext context,
      ShuffleReadMetricsReporter metrics) {
    ShuffleDependency<K, Object, C> dependency;
    ShuffleReader<K, C> reader;
    if (FaroHandle.isFaros(handle)) {
      dependency = FaroHandle.dependencyOf(handle);
      int partitions = dependency.partitioner().numPartitions();
      MapLocations blocks =
          new MapLocations(
              handle.shuffleId(), partitions, startMap, endMap, startPartition, endPartition);
      ReadTask task = new ReadTask(env().client(), blocks, context, metrics);
      monitor.reportAtEnd(context, FaroHandle.taskReportsOf(handle));
      reader =
          new FaroReader<>(
              task,
              dependency,
              serializers.of(dependency),
              formats.of(dependency, context, env().store()));
    } else {
      reader =
          super.getReader(handle, startMap, endMap, startPartition, endPartition, context, metrics);
      dependency = FaroHandle.dependencyOf(handle);
    }
    return formats.assembling(dependency, reader, context);
  }

  private ExecutorEnv env() {
    ExecutorEnv started = env;
    return started == null || stopped ? start() : started;
  }

  private synchronized ExecutorEnv start() {
    if (stopped) {
      throw new IllegalStateException("Faro has been stopped");
    }
    ExecutorEnv started = env;
    if (started == null) {
      warn(settingWarnings.ofExecutor());
      started = new ExecutorEnv(conf, new SparkShuffleFiles(resolver), log, monitor);
      env = started;
    }
    return started;
  }

  private @Nullable BlockStore store() {
    ExecutorEnv started = env;
    return started == null ? null : started.store();
  }

  @Override
  public IndexShuffleBlockResolver shuffleBlockResolver() {
    return resolver;
  }

  @Override
  public boolean unregisterShuffle(int shuffleId) {
    ExecutorEnv started = env;
    if (started != null) {
      started.store().remove(shuffleId);
    }
    serializers.forget(shuffleId);
    blockIdReads.forget(shuffleId);
    monitor.forget(shuffleId);
    return super.unregisterShuffle(shuffleId);
  }

  @Override
  public synchronized void stop() {
    monitor.close();
    ExecutorEnv started = env;
    if (started != null && !stopped) {
      started.close();
    }
    stopped = true;
    DeviceHeap.setManagerHeap(() -> null);
    super.stop();
  }
}
