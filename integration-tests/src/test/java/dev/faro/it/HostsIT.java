package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Proc;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Executors in containers, on other hosts, and with little of what they need. */
class HostsIT {
  private static final Pairs PAIRS = Pairs.mebibytes(32, 4);

  @OnSpark(quick = {})
  void aPoolMayExceedTheSharedMemoryFileSystem(Spark spark) {
    Machine.assumeUcx();
    Application application =
        spark.onHub(Setup.cluster("small-shm").required().faro("host.size", "512m"));

    Run<?> run = Pairs.mebibytes(512, 8).check(application);

    run.assertFetchedByGet();
    run.assertCounter("write.bytes.disk").isZero();
    assertLogNamesTheRoute(application, run);
    run.assertCounter("read.bytes.ucx.tcp").isZero();
  }

  @OnSpark(quick = {})
  void containersThatShareNoMemoryUseTcpAndSaySo(Spark spark) {
    Machine.assumeUcx();
    Application application =
        spark.onHub(
            Hosts.CONTAINERS.run(Setup.cluster("containers").required().faro("host.size", "512m")));
    long before = application.call(driver -> Proc.loopbackBytes());

    Run<?> run = Pairs.mebibytes(256, 8).check(application);

    run.assertFetchedByGet();
    assertLogNamesTheRoute(application, run);
    run.assertCounter("read.bytes.ucx.tcp")
        .isPositive()
        .isLessThan(application.call(driver -> Proc.loopbackBytes()) - before);
  }

  @OnSpark(quick = {})
  void containersThatShareAllButTheNetworkKeepCma(Spark spark) {
    Machine.assumeUcx();
    Application application = spark.onHub(Hosts.WIRED.run(Setup.cluster("wired").required()));

    Run<?> run = PAIRS.checkOnEachExecutor(application);

    run.assertFetchedByGet();
    run.assertCounter("read.bytes.ucx.cma").isEqualTo(run.counters().get("read.bytes.ucx"));
  }

  @OnSpark(quick = {})
  void ucxIsUsedAgainAfterACutLinkAndByALateExecutor(Spark spark) {
    Machine.assumeUcx();
    File hold =
        spark
            .onHub(Setup.local("idle"))
            .call(driver -> Files.createFile(Path.of("hold-2").toAbsolutePath()).toFile());
    Application application =
        spark.onHub(
            Hosts.APART.run(
                Setup.cluster("cut").required().set("spark.master", "local-cluster[3,1,2048]")));
    PAIRS.checkOnEachExecutor(application).assertFetchedByGet();

    application.call(
        driver -> {
          Hosts.setLink("1", false);
          Thread.sleep(30_000);
          Hosts.setLink("1", true);
          Files.delete(hold.toPath());
          driver.expectExecutors(3);
          return driver.counters();
        });
    Run<?> run = PAIRS.checkOnEachExecutor(application);

    run.assertFetchedByGet();
    assertThat(List.of("0", "1", "2"))
        .allMatch(executor -> run.counters().of(executor).get("read.bytes.ucx.tcp") > 0);
    application.assertNoCrash();
  }

  @OnSpark(quick = {})
  void whenUcxFailsInMidFetchTheRestComesOverSparksTransportAndLaterByUcxAgain(Spark spark) {
    Machine.assumeUcx();
    Setup setup =
        Setup.cluster("failover")
            .required()
            .faro("ucx.ports", "20100-20100")
            .set("spark.network.timeout", "12s")
            .set("spark.network.timeoutInterval", "2s")
            .set("spark.executor.heartbeatInterval", "2s")
            .set("spark.reducer.maxSizeInFlight", "1m");
    Application application = spark.onHub(Hosts.APART.run(setup));
    Pairs pairs = Pairs.mebibytes(64, 1);

    Run<Digest> run =
        application.run(
            driver ->
                Pairs.digest(
                    pairs
                        .shuffle(driver)
                        .mapPartitionsToPair(
                            records -> {
                              // The first fetch from the peer has come by then, and many have not.
                              Thread.sleep(1000);
                              assertThat(routeUcx("add")).isTrue();
                              return records;
                            })));

    assertThat(run.value()).isEqualTo(pairs.expected());
    run.assertOnFaro();
    assertThat(run.tasks().recordsWritten()).as("no map ran again").isEqualTo(run.value().rows());
    run.assertCounter("read.bytes.ucx").isPositive();
    run.assertCounter("read.bytes.spark").isPositive();
    run.assertCounter("fallback.peers").isOne();
    application.call(driver -> driver.onEachExecutor(() -> routeUcx("delete")));
    Await.until(
        "only UCX is used",
        () -> PAIRS.checkOnEachExecutor(application).counters().get("read.bytes.spark"),
        bytes -> bytes == 0);
    application.assertDropLeavesNothing();
  }

  /** In an executor: adds or deletes the rules that drop what it sends on UCX's connections. */
  private static boolean routeUcx(String verb) {
    return Shell.attempt("ip", "rule", verb, "ipproto", "tcp", "dport", "20100", "blackhole")
        && Shell.attempt("ip", "rule", verb, "ipproto", "tcp", "sport", "20100", "blackhole");
  }

  @OnSpark(quick = {})
  void aFullDiskFailsTheJobWithItsCureAndTheNextJobRuns(Spark spark) {
    String tiny =
        spark.onHub(Setup.local("idle")).call(driver -> new File("scratch/tiny").getAbsolutePath());
    Application application =
        spark.onHub(
            Hosts.WIRED.run(
                Setup.cluster("full-disk")
                    .required()
                    .faro("host.size", "8m")
                    .set("spark.executorEnv.FARO_TEST_DISK", tiny)));

    assertThatThrownBy(() -> Pairs.mebibytes(256, 4).check(application))
        .hasMessageContainingAll("No space left", "local directories");

    application.assertDropLeavesNothing();
    Pairs.mebibytes(24, 4).check(application).assertFetchedByGet();
  }

  private static void assertLogNamesTheRoute(Application application, Run<?> run) {
    String words =
        run.counters().get("read.bytes.ucx.tcp") > 0
            ? ".* over TCP.*"
            : ".* over (cma|shared memory).*";
    Application.EXECUTORS.forEach(
        executor ->
            assertThat(application.logs().infos(executor)).anyMatch(line -> line.matches(words)));
    application.assertNoCrash();
  }
}
