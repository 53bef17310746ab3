package dev.faro.shuffle.metrics;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.memory.Pool;
import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.compat.EventLog;
import dev.faro.shuffle.compat.MetricsEndpoint;
import dev.faro.shuffle.compat.UiTab;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/**
 * Wires up the metrics, the event log and the UI tab. They reach into Spark's private parts, and a
 * job can do without them, so no method here throws. Thread-safe.
 */
public final class Monitor implements AutoCloseable {
  private static final String ENDPOINT_NAME = "faro-monitor";
  private static final int SWEEP_SECONDS = 2;

  private final LogOnce log;
  private final Overflow overflow = new Overflow();
  private final AtomicBoolean registered = new AtomicBoolean();
  private final Gauges gauges = new Gauges();
  private boolean onDriver;
  private volatile @Nullable CollectionAccumulator<byte[]> taskReports;
  private volatile @Nullable Recorder recorder;
  private volatile @Nullable Sampler sampler;

  /** The timer starts no thread until something is scheduled. */
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(
          work -> {
            Thread thread = new Thread(work, "faro-monitor");
            thread.setDaemon(true);
            return thread;
          });

  public Monitor(LogOnce log) {
    this.log = log;
  }

  /** Called for each shuffle, since a shuffle manager sees no SparkContext before the first. */
  public synchronized void startOnDriver(ShuffleDependency<?, ?, ?> dependency) {
    if (onDriver) {
      return;
    }
    onDriver = true;
    ExecutorReports executors = new ExecutorReports(gauges);
    register();
    attempt("its executors' figures", () -> listen(dependency.rdd().context(), executors));
    Summary summary = new Summary();
    attempt("its summaries", () -> record(dependency.rdd().context(), summary));
    attempt(
        "its UI tab",
        () ->
            UiTab.attach(
                dependency.rdd().context(),
                Page.PATH,
                () -> Page.ofLive(summary.view(), executors.reports(), log.warnings())));
  }

  private void record(SparkContext context, Summary summary) {
    // Without a name it appears neither in the UI nor in the event log.
    CollectionAccumulator<byte[]> reports = context.collectionAccumulator();
    EventLog eventLog = new EventLog(context);
    Recorder listener = new Recorder(reports, summary, eventLog::write, log);
    eventLog.addListener(listener);
    recorder = listener;
    taskReports = reports;
  }

  /** On the driver, returns the accumulator that tasks must be given, for {@link #reportAtEnd}. */
  public @Nullable CollectionAccumulator<byte[]> taskReports() {
    return taskReports;
  }

  /** On the driver, notes why the sort shuffle serves a shuffle. */
  public void fallsBack(int shuffleId, String cause) {
    Optional.ofNullable(recorder).ifPresent(started -> started.fallsBack(shuffleId, cause));
  }

  public void forget(int shuffleId) {
    Optional.ofNullable(recorder).ifPresent(started -> started.forget(shuffleId));
  }

  private void listen(SparkContext context, ExecutorReports executors) {
    MetricsEndpoint.open(context.env(), ENDPOINT_NAME, executors::post);
    // Poll for removed executors: listener events can be dropped, and reports can arrive late.
    every(
        SWEEP_SECONDS,
        "its list of executors",
        () -> Cluster.liveExecutors(context).ifPresent(executors::keepOnly));
  }

  /** Starts to report to the driver. {@code tiers} are the pools that hold map output. */
  public void startOnExecutor(String ucx, List<Pool> tiers, Pool receive, Pool staging) {
    register();
    String part = "its reports to the driver";
    attempt(
        part,
        () -> {
          SparkEnv env = SparkEnv.get();
          Sampler started =
              new Sampler(
                  new Report.Origin(
                      env.executorId(), env.blockManager().blockManagerId().host(), ucx),
                  tiers,
                  receive,
                  staging,
                  overflow,
                  log);
          sampler = started;
          Reporter reporter = new Reporter(MetricsEndpoint.sender(env, ENDPOINT_NAME), log);
          every(
              1,
              part,
              () -> {
                long now = System.nanoTime();
                reporter.sendIfDue(started.sample(now), now);
              });
        });
  }

  public void mapStarts(int shuffleId, boolean deviceBlocks, TaskContext task) {
    overflow.mapStarts(shuffleId, deviceBlocks);
    TaskCompletionListener atEnd =
        ended ->
            attempt(
                "its advice on sizes",
                () -> overflow.mapEnds(ended.taskMetrics().shuffleWriteMetrics().bytesWritten()));
    attempt("its advice on sizes", () -> task.addTaskCompletionListener(atEnd));
  }

  /**
   * Has the task take this executor's counts to the driver, unless it fails. Spark calls the last
   * completion listener first, so call this before anything else that counts at the task's end.
   */
  public void reportAtEnd(TaskContext task, @Nullable CollectionAccumulator<byte[]> reports) {
    Sampler started = sampler;
    if (started == null || reports == null) {
      return;
    }
    TaskCompletionListener atEnd =
        ended -> {
          if (!ended.isFailed() && !ended.isInterrupted()) {
            attempt(
                "its summaries",
                () -> started.takeTaskReport().map(TaskReport::toBytes).ifPresent(reports::add));
          }
        };
    attempt("its summaries", () -> task.addTaskCompletionListener(atEnd));
  }

  /** Registers the metrics source only once, since in local mode the driver is the executor. */
  private void register() {
    if (!registered.getAndSet(true)) {
      attempt(
          "its metrics", () -> SparkEnv.get().metricsSystem().registerSource(gauges.asSource()));
    }
  }

  private void every(int seconds, String part, Runnable work) {
    var unused = timer.scheduleWithFixedDelay(() -> attempt(part, work), seconds, seconds, SECONDS);
  }

  private void attempt(String part, Runnable work) {
    try {
      work.run();
    } catch (Exception | LinkageError e) {
      if (!timer.isShutdown()) {
        log.warn(
            part,
            ("goes on without %s (%s); shuffles are not affected. Use a Spark from 3.5 to 4.3, and"
                    + " under userClassPathFirst keep Spark's libraries out of the application's"
                    + " jars.")
                .formatted(part, e));
      }
    }
  }

  /** Stops the timer. Spark itself stops the metrics source, the RPC endpoint and the tab. */
  @Override
  public void close() {
    timer.shutdownNow();
    // In local mode the JVM may go on to another application, whose shuffles have the same ids.
    var unused = UnsentCounts.OF_THIS_JVM.take();
  }
}
