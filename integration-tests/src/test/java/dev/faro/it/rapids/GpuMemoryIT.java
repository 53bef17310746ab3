package dev.faro.it.rapids;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Counters;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Job;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import java.io.Serializable;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.scheduler.AccumulableInfo;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageCompleted;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** RAPIDS queries whose memory runs out, and tasks that end badly. */
class GpuMemoryIT {
  private static final long DEVICE_BYTES = 256 << 20;
  private static final Map<String, String> SMALL_BATCHES =
      Map.of("spark.rapids.sql.batchSizeBytes", "1m");
  private static final String INJECTION = "spark.rapids.sql.test.injectRetryOOM";
  private static final String ROWS =
      "SELECT id, xxhash64(id) a, id * 7 b, concat('item-', id %% 50021) s FROM range(0, %d, 1, 8)";
  private static final String SHUFFLED = "SELECT /*+ REPARTITION(8, a) */ * FROM (" + ROWS + ")";
  private static final Query MEDIUM =
      new Query("SELECT id + 1, a, b, s FROM (" + SHUFFLED.formatted(1_000_000) + ")");

  private static RapidsCluster cluster;
  private static Application application;

  @BeforeAll
  static void start() {
    cluster =
        OnGpu.start(
            OnGpu.busy("gpu-memory")
                .faro("device.size", DEVICE_BYTES + "b")
                .faro("host.size", "256m")
                // RAPIDS injects failures only under this property.
                .set(
                    "spark.executor.extraJavaOptions",
                    "-Dcom.nvidia.spark.rapids.runningTests=true")
                .set("spark.sql.adaptive.enabled", "false"));
    application = cluster.application();
    // RAPIDS' own lasting allocations are then made.
    application.call(MEDIUM);
  }

  @AfterAll
  static void stop() {
    if (cluster != null) {
      cluster.close();
    }
  }

  @Test
  void fourTimesThePoolIsServedFromHostMemoryAndDisk() {
    String summary = "SELECT count(*), sum(xxhash64(id, a, b, s) %% 1000003) FROM (%s)";
    long rows = 64_000_000;
    Query shuffled = new Query(summary.formatted(SHUFFLED.formatted(rows)));
    Query unshuffled = new Query(summary.formatted(ROWS.formatted(rows)), OnGpu.STOCK);

    Run<Kept> run = application.run(driver -> shuffled.run(driver, result -> kept(driver, result)));

    assertThat(run.value().digest).isEqualTo(application.call(unshuffled).digest());
    OnGpu.assertFarosExchanges(run);
    assertThat(run.tasks().bytesWritten()).isGreaterThan(4 * 2 * DEVICE_BYTES);
    run.value().counters.assertCounter("pool.host.usedBytes").isGreaterThan(DEVICE_BYTES);
    run.value().counters.assertCounter("disk.usedBytes").isGreaterThan(DEVICE_BYTES);
    run.assertCounter("read.bytes.ucx.cma").isGreaterThan(DEVICE_BYTES);
    application.assertDropLeavesNothing();
  }

  private record Kept(Digest digest, Counters counters) implements Serializable {}

  /** Reads the counters before the garbage collector can drop the query's shuffles. */
  private static Kept kept(Driver driver, Dataset<Row> result) throws Exception {
    try {
      return new Kept(Digest.of(result), driver.counters());
    } finally {
      Reference.reachabilityFence(result);
    }
  }

  @Test
  void splittingAndAssemblingSurviveRapidsOutOfMemoryRetries() {
    Digest expected = application.call(OnGpu.under(OnGpu.STOCK, MEDIUM)).digest();
    Map<String, Long> before = rapidsPoolBytes();

    // Each of RAPIDS' retry blocks fails once, ever later in its allocations.
    for (int skipped : new int[] {0, 1, 3, 6, 10, 15, 20, 25, 30, 36}) {
      String injection = "num_ooms=1,skip=%d,type=CPU_OR_GPU".formatted(skipped);
      Run<Counted> run =
          application.run(
              driver -> {
                // Outside a Dataset's action, a session's settings do not reach the tasks.
                driver.context().setLocalProperty(INJECTION, injection);
                try {
                  return counting(driver, "gpuRetryCount", same -> MEDIUM.run(driver).digest());
                } finally {
                  driver.context().setLocalProperty(INJECTION, null);
                }
              });

      assertThat(run.value().digest).as(injection).isEqualTo(expected);
      OnGpu.assertFarosExchanges(run);
      // Splitting and assembling each make more allocations than this.
      if (skipped <= 6) {
        assertThat(run.value().byStage).as("retries by stage, at " + injection).hasSize(2);
      }
    }
    assertNothingLeaked(before);
  }

  /** A job's result, and a task metric of RAPIDS' for each stage in which it was not zero. */
  private record Counted(Digest digest, List<Long> byStage) implements Serializable {}

  private static Counted counting(Driver driver, String metric, Job<Digest> job) throws Exception {
    List<Long> byStage = new CopyOnWriteArrayList<>();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onStageCompleted(SparkListenerStageCompleted stage) {
            for (var each = stage.stageInfo().accumulables().valuesIterator(); each.hasNext(); ) {
              AccumulableInfo info = each.next();
              if (info.name().contains(metric)) {
                byStage.add(Long.valueOf(info.value().get().toString()));
              }
            }
          }
        };
    driver.context().sc().addSparkListener(listener);
    Digest digest = job.run(driver);
    driver.context().sc().listenerBus().waitUntilEmpty();
    driver.context().sc().removeSparkListener(listener);
    return new Counted(digest, byStage);
  }

  @Test
  void aReaderThatMustSplitAssemblesFewerBlocksAtATime() {
    Query query = new Query("SELECT id + 1, a, b, s FROM (" + SHUFFLED.formatted(100_000) + ")");
    Digest expected = application.call(OnGpu.under(OnGpu.STOCK, query)).digest();

    Counted run =
        application.call(
            driver ->
                counting(
                    driver,
                    "gpuSplitAndRetryCount",
                    same -> query.run(driver, GpuMemoryIT::readSplittingTwice)));

    assertThat(run.digest).isEqualTo(expected);
    assertThat(run.byStage).as("splits of the 8 readers").containsExactly(16L);
  }

  private static Digest readSplittingTwice(Dataset<Row> shuffled) {
    return Digest.sum(
        internalRows(shuffled)
            .mapPartitions(
                rows -> {
                  // The task's first allocation on the GPU is that of the assembly.
                  rmmSpark("forceSplitAndRetryOOM", rmmSpark("getCurrentThreadId"), 2, 2, 0);
                  return List.of(Digest.of(rows, Object::hashCode)).iterator();
                })
            .collect());
  }

  @Test
  void tasksThatFailAreKilledOrEndEarlyLeakNothing() {
    Query query = OnGpu.under(SMALL_BATCHES, MEDIUM);
    Map<String, Long> before = rapidsPoolBytes();

    long firstRows =
        application.call(
            driver ->
                query.run(
                    driver,
                    rows ->
                        internalRows(rows)
                            .mapPartitions(all -> List.of(all.next().numFields()).iterator())
                            .count()));
    assertThat(firstRows).isEqualTo(8);
    assertNothingLeaked(before);

    assertThatThrownBy(
            () -> application.call(driver -> query.run(driver, GpuMemoryIT::failReaders)))
        .hasMessageContaining("a reader fails");
    assertNothingLeaked(before);

    assertThatThrownBy(
            () -> application.call(driver -> query.run(driver, unused -> failMaps(driver))))
        .hasMessageContaining("a map fails");
    assertNothingLeaked(before);

    assertThatThrownBy(
            () -> application.call(driver -> query.run(driver, rows -> killReaders(driver, rows))))
        .hasMessageContaining("cancelled");
    assertNothingLeaked(before);
  }

  private static Void failReaders(Dataset<Row> rows) {
    internalRows(rows)
        .foreach(
            row -> {
              throw new IllegalStateException("a reader fails");
            });
    return null;
  }

  /** Each map has written several batches by then. */
  private static Digest failMaps(Driver driver) {
    MapFunction<Long, Long> failing =
        id -> {
          if (id % 1_000_000 == 900_000) {
            throw new IllegalStateException("a map fails");
          }
          return id;
        };
    Dataset<Long> ids = driver.session().range(0, 4_000_000, 1, 4).map(failing, Encoders.LONG());
    return Digest.of(ids.repartition(8, col("value")).selectExpr("value + 1"));
  }

  private static Void killReaders(Driver driver, Dataset<Row> rows) throws Exception {
    JavaRDD<InternalRow> shuffled = internalRows(rows);
    FutureTask<Void> job =
        new FutureTask<>(
            () -> {
              // Else a task would notice only at its next batch.
              driver.context().setInterruptOnCancel(true);
              shuffled.foreach(row -> Thread.sleep(1));
              return null;
            });
    new Thread(job).start();
    Await.until(
        "the readers run",
        () -> driver.shuffleIds().stream().mapToInt(driver.tracker()::getNumAvailableOutputs).sum(),
        maps -> maps == 8);
    Thread.sleep(1500);
    driver.context().cancelAllJobs();
    return job.get();
  }

  @Test
  void gpuMemoryIsLevelOverAHundredQueries() {
    Map<String, Long> before = rapidsPoolBytes();
    List<Long> slabs = new ArrayList<>();
    for (int round = 0; round < 5; round++) {
      int first = 20 * round;
      Run<Void> run =
          application.run(
              driver -> {
                for (int i = first; i < first + 20; i++) {
                  long rows = 200_000L + i;
                  String sql = "SELECT count(s) FROM (" + SHUFFLED.formatted(rows) + ")";
                  assertThat(driver.session().sql(sql).collectAsList().get(0).getLong(0))
                      .isEqualTo(rows);
                }
                return null;
              });
      OnGpu.assertStayedOnGpu(run);
      assertNothingLeaked(before);
      slabs.add(application.call(Driver::counters).get("pool.registrations"));
    }

    // Each slab is registered once, so this counts all that Faro's pools took of the GPU.
    assertThat(slabs.get(4))
        .as("slabs after each round: %s", slabs)
        .isLessThanOrEqualTo(slabs.get(0) + 2);
  }

  private static JavaRDD<InternalRow> internalRows(Dataset<Row> rows) {
    return rows.queryExecution().toRdd().toJavaRDD();
  }

  private static void assertNothingLeaked(Map<String, Long> rapidsPoolBytes) {
    application.assertDropLeavesNothing();
    Await.until(
        "RAPIDS' pool is back at " + rapidsPoolBytes,
        GpuMemoryIT::rapidsPoolBytes,
        rapidsPoolBytes::equals);
  }

  private static Map<String, Long> rapidsPoolBytes() {
    return application.call(
        driver ->
            driver.onEachExecutor(
                () -> (Long) callStatic("ai.rapids.cudf.Rmm", "getTotalBytesAllocated")));
  }

  private static Object rmmSpark(String method, Object... arguments) throws Exception {
    return callStatic("com.nvidia.spark.rapids.jni.RmmSpark", method, arguments);
  }

  private static Object callStatic(String type, String method, Object... arguments)
      throws Exception {
    return MethodUtils.invokeStaticMethod(Class.forName(type), method, arguments);
  }
}
