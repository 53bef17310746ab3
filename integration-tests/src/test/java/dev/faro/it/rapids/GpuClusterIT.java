package dev.faro.it.rapids;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Elastic;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Suite;
import dev.faro.tools.cluster.ShuffleService;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** A RAPIDS query in clusters that are secured, or whose executors come and go. */
class GpuClusterIT {
  private static final String SQL =
      "SELECT id + 1, s FROM (SELECT /*+ REPARTITION(8, id) */ id, concat('item-', id) s FROM"
          + " range(0, 2000000, 1, 8))";
  private static final Query QUERY = new Query(SQL);

  /** Without AQE, a Dataset's shuffle is read again each time that it runs. */
  private static Setup setup(String name) {
    return OnGpu.setup(name)
        .set("spark.sql.adaptive.enabled", "false")
        .set("spark.cores.max", "2")
        .set("spark.scheduler.minRegisteredResourcesRatio", "1")
        .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "3m");
  }

  private static Digest expected(Application application) {
    return application.call(OnGpu.under(OnGpu.STOCK, QUERY)).digest();
  }

  @Test
  void itStaysOnTheGpuUnderAuthentication() {
    Setup setup =
        setup("gpu-secured")
            .set("spark.authenticate", "true")
            .set("spark.authenticate.secret", "s");
    try (RapidsCluster cluster = OnGpu.start(setup)) {
      Run<Query.Result> run = cluster.application().run(QUERY);

      assertThat(run.value().digest()).isEqualTo(expected(cluster.application()));
      OnGpu.assertStayedOnGpu(run);
    }
  }

  @Test
  void itStaysOnTheGpuWithTheShuffleService() throws IOException {
    OnGpu.assumeGpu();
    try (ShuffleService service = new ShuffleService();
        RapidsCluster cluster =
            OnGpu.start(Elastic.served(setup("gpu-service"), service.settings()))) {
      Run<Query.Result> run = cluster.application().run(QUERY);

      assertThat(run.value().digest()).isEqualTo(expected(cluster.application()));
      OnGpu.assertStayedOnGpu(run);
      run.assertCounter("write.bytes.files").isPositive();
    }
  }

  @Test
  void underDynamicAllocationItsOutputOutlivesAllExecutors() throws IOException {
    OnGpu.assumeGpu();
    try (ShuffleService service = new ShuffleService();
        RapidsCluster cluster =
            OnGpu.start(
                Elastic.dynamic(Elastic.served(setup("gpu-dynamic"), service.settings())))) {
      Run<Digest> run =
          cluster
              .application()
              .call(
                  driver -> {
                    Dataset<Row> rows = shuffledOnce(driver);
                    Await.until(
                        "all have left", Elastic.PATIENCE, driver::liveExecutors, Set::isEmpty);
                    return Elastic.measureOnAnyExecutors(driver, same -> Digest.of(rows));
                  });

      assertReadFromFiles(run, cluster.application());
    }
  }

  @Test
  void aDecommissionedExecutorsBlocksMoveToItsPeer() {
    try (RapidsCluster cluster = OnGpu.start(Elastic.migrating(setup("gpu-retired")))) {
      Run<Digest> run =
          cluster
              .application()
              .call(
                  driver -> {
                    Dataset<Row> rows = shuffledOnce(driver);
                    Elastic.retireAMapExecutor(driver, 1);
                    return driver.measure(same -> Digest.of(rows));
                  });

      assertReadFromFiles(run, cluster.application());
    }
  }

  private static Dataset<Row> shuffledOnce(Driver driver) {
    Dataset<Row> rows = driver.session().sql(SQL);
    var unused = Digest.of(rows);
    assertThat(rows.queryExecution().executedPlan().toString()).contains(OnGpu.FARO_EXCHANGE);
    return rows;
  }

  private static void assertReadFromFiles(Run<Digest> run, Application application) {
    assertThat(run.value()).isEqualTo(expected(application));
    assertThat(run.tasks().recordsWritten()).as("records of maps that ran again").isZero();
    run.assertCounter("read.bytes.files").isPositive();
  }

  @Test
  void anExecutorThatIsLostInMidReadLeadsToAStageRetry() {
    Setup setup =
        setup("gpu-lost")
            .set("spark.task.maxFailures", "4")
            .set("spark.shuffle.io.maxRetries", "0")
            // A reader then has only the first of its blocks when the other executor dies.
            .set("spark.reducer.maxSizeInFlight", "1m")
            .set("spark.rapids.sql.batchSizeBytes", "512k");
    try (RapidsCluster cluster = OnGpu.start(setup)) {
      Run<Digest> run =
          cluster
              .application()
              .call(
                  driver -> {
                    Dataset<Row> rows = shuffledOnce(driver);
                    List<Long> both =
                        List.copyOf(
                            driver.onEachExecutor(() -> ProcessHandle.current().pid()).values());
                    driver.expectExecutors(0);
                    return driver.measure(same -> readKillingThePeer(rows, both));
                  });

      assertThat(run.value()).isEqualTo(expected(cluster.application()));
      assertThat(run.tasks().recordsWritten()).as("records of maps that ran again").isPositive();
      cluster.application().assertNoCrash();
    }
  }

  private static Digest readKillingThePeer(Dataset<Row> shuffled, List<Long> pids) {
    return Digest.sum(
        shuffled
            .queryExecution()
            .toRdd()
            .toJavaRDD()
            .mapPartitions(
                rows -> {
                  TaskContext task = TaskContext.get();
                  boolean first =
                      task.partitionId() + task.attemptNumber() + task.stageAttemptNumber() == 0;
                  if (first && rows.hasNext()) {
                    Shell.signal("KILL", pids.get(1 - pids.indexOf(ProcessHandle.current().pid())));
                  }
                  return List.of(Digest.of(rows, Object::hashCode)).iterator();
                })
            .collect());
  }

  /** RAPIDS takes all that it may of the GPU here, so nothing else can use it meanwhile. */
  @Test
  void theReadyMadeSettingsLeaveFaroItsShareOfTheGpu() throws IOException {
    OnGpu.assumeGpu();
    Properties file = new Properties();
    try (Reader text =
        Files.newBufferedReader(Suite.path("faro.readme").resolveSibling("conf/rapids.conf"))) {
      file.load(text);
    }
    Setup setup = Setup.cluster("gpu-conf").set("spark.master", "local-cluster[1,2,2048]");
    for (Map.Entry<Object, Object> setting : file.entrySet()) {
      setup = setup.set((String) setting.getKey(), (String) setting.getValue());
    }
    // 6 GiB in all, where RAPIDS alone would leave 640 MiB.
    Query large =
        new Query(
            "SELECT count(*), max(a + b) FROM (SELECT /*+ REPARTITION(16, a) */ id a, -id b FROM"
                + " range(0, 400000000, 1, 8))");
    try (RapidsCluster cluster = RapidsCluster.submitted(OnGpu.spark(), setup)) {
      Application application = cluster.application();
      application.call(driver -> driver.expectExecutors(1));

      Run<String> run =
          application.run(driver -> large.run(driver, rows -> rows.collectAsList().toString()));

      assertThat(run.value()).isEqualTo("[[400000000,0]]");
      OnGpu.assertFarosExchanges(run);
      run.assertCounter("write.bytes.device").isGreaterThan(6_400_000_000L);
      run.assertCounter("evict.bytes").isZero();
      assertThat(application.logs().warnings(Logs.DRIVER)).isEmpty();
      assertThat(application.logs().warnings("0")).isEmpty();
    }
  }
}
