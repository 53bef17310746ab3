package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.TestGpu;
import dev.faro.tools.launcher.TestHosts;
import java.util.Map;

/** Executors on hosts of their own, behind links that report 10 Gbit/s and carry less. */
class SlowLinkIT {
  private static final String ROWS =
      "id, id % 7, id * 3, date_add(date'2020-01-01', int(id % 900)) FROM range(0, 1500000, 1, 4)";
  private static final Query REPARTITION = new Query("SELECT /*+ REPARTITION(8, id) */ " + ROWS);

  @OnSpark(quick = Spark.V3_5)
  void rowsAndDeviceBlocksCrossCompressed(Spark spark) {
    Application application =
        behind(spark, "100mbit", TestGpu.in(Setup.cluster("slow").faro("device.size", "64m")));

    Run<?> rows = repartition(application);
    Run<?> blocks = Blocks.mebibytes(Blocks.Source.POOL, 16).check(application);

    rows.assertFetchedByGet();
    assertThat(rows.counters().get("read.bytes.saved"))
        .isGreaterThan(4 * rows.counters().get("read.bytes.ucx"));
    assertThat(application.logs().infos("0")).anyMatch(line -> line.contains("ZSTD compression"));
    blocks.assertFetchedByGet();
    blocks.assertCounter("serve.bytes.staged").isPositive();
  }

  @OnSpark(quick = {})
  void sparksTransportCarriesFewerBytesThanTheSortShuffle(Spark spark) {
    Setup secured =
        Setup.cluster("slow-secured")
            .set("spark.authenticate", "true")
            .set("spark.authenticate.secret", "test");
    long sort = wireBytes(behind(spark, "100mbit", secured.faro("enabled", "false")));
    Application application = behind(spark, "100mbit", secured);

    assertThat(wireBytes(application)).isLessThan(sort * 6 / 10);
    repartition(application).assertFetchedBySparkTransport();
  }

  @OnSpark(quick = {})
  void sparksSettingTurnsCompressionOff(Spark spark) {
    Setup setup = Setup.cluster("slow-raw").set("spark.shuffle.compress", "false");

    Run<?> run = repartition(behind(spark, "300mbit", setup));

    run.assertFetchedByGet();
    run.assertCounter("read.bytes.saved").isZero();
  }

  /** The half of the blocks that is remote takes twice the timeout to cross. */
  @OnSpark(quick = {})
  void aVerySlowLinkIsNotTakenForDead(Spark spark) {
    Setup setup =
        Setup.cluster("very-slow")
            .set("spark.network.timeout", "20s")
            .set("spark.network.timeoutInterval", "5s")
            .set("spark.executor.heartbeatInterval", "5s");
    Pairs pairs = Pairs.random(24, 1024, 1, 4096);

    Run<Digest> run = pairs.check(behind(spark, "10mbit", setup));

    run.assertFetchedByGet();
    run.assertCounter("fallback.peers").isZero();
    assertThat(run.tasks().recordsWritten()).as("no map ran again").isEqualTo(run.value().rows());
  }

  private static Application behind(Spark spark, String rate, Setup setup) {
    Machine.assumeUcx();
    Application application = spark.onHub(Hosts.APART.run(setup.required()));
    String[] limit =
        ("tc qdisc replace dev eth0 root tbf burst 128k latency 50ms rate " + rate).split(" ", -1);
    Map<String, Boolean> limited =
        application.call(driver -> driver.onEachExecutor(() -> Shell.attempt(limit)));
    assertThat(limited.values()).containsOnly(true);
    return application;
  }

  private static Run<?> repartition(Application application) {
    Run<Query.Result> run = application.run(REPARTITION);
    assertThat(run.value().digest())
        .isEqualTo(application.call(new Query("SELECT " + ROWS)).digest());
    return run;
  }

  private static long wireBytes(Application application) {
    long before = application.call(driver -> TestHosts.bytesSent());
    application.call(REPARTITION);
    return application.call(driver -> TestHosts.bytesSent()) - before;
  }
}
