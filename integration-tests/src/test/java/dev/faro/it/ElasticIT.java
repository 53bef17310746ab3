package dev.faro.it;

import static dev.faro.it.harness.Elastic.PATIENCE;
import static dev.faro.it.harness.Elastic.dynamic;
import static dev.faro.it.harness.Elastic.mapExecutors;
import static dev.faro.it.harness.Elastic.retire;
import static dev.faro.it.harness.Elastic.retireAMapExecutor;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Elastic;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.TestGpu;
import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.tools.cluster.ShuffleService;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** Executors come and go, and no map runs again. */
class ElasticIT {

  /** Blocks of several segments. */
  private static final Pairs LARGE = Pairs.random(6, 1536, 3, 4096);

  private static final Pairs SMALL = Pairs.random(6, 200, 40, 50).withJavaSerialization();
  private static final Blocks ON_GPU = Blocks.of(Blocks.Source.OWN, 0, 1, 8193, 5 << 20, 300_000);
  private static final Blocks ADOPTED = Blocks.of(Blocks.Source.SLICES, 64, 300_032);

  private static ShuffleService service;

  @BeforeAll
  static void startService() throws IOException {
    service = new ShuffleService();
  }

  @AfterAll
  static void stopService() {
    service.close();
  }

  @OnSpark(quick = Spark.V4_3)
  void aRetiredExecutorsOutputMovesToItsPeersFromEveryTier(Spark spark) {
    Application application =
        spark.with(retiring("retired").set("spark.master", "local-cluster[3,1,2048]"));
    application.call(driver -> driver.expectExecutors(3));

    List<Run<?>> runs =
        application.call(
            driver -> {
              Run<Written> written = driver.measure(Written::new);
              // Readers now hold locations that are about to go stale.
              written.value().check(driver);
              retireAMapExecutor(driver, 2);
              return List.of(withoutValue(written), driver.measure(written.value()::check));
            });

    for (String tier : List.of("host", "device", "disk")) {
      runs.get(0).assertCounter("write.bytes." + tier).isPositive();
    }
    assertReadFromFiles(runs.get(1));
    runs.get(1).assertCounter("fallback.peers").isZero();
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = {})
  void migratedOutputMovesOnWhenItsNewHolderRetires(Spark spark) {
    Application application =
        spark.with(retiring("retired-twice").set("spark.master", "local-cluster[3,1,2048]"));
    application.call(driver -> driver.expectExecutors(3));

    Run<?> run =
        application.call(
            driver -> {
              Written written = new Written(driver);
              retireAMapExecutor(driver, 2);
              written.check(driver);
              retireAMapExecutor(driver, 1);
              return driver.measure(written::check);
            });

    assertReadFromFiles(run);
  }

  @OnSpark(quick = {})
  void withNoPeerLeftItMovesToTheFallbackStorageEncrypted(Spark spark, @TempDir Path storage) {
    Application application =
        spark.with(
            retiring("fallback-storage")
                .set("spark.io.encryption.enabled", "true")
                .set("spark.storage.decommission.fallbackStorage.path", storage + "/"));

    Run<?> run =
        application.call(
            driver -> {
              Written written = new Written(driver);
              retire(driver, false, "0", "1");
              assertThat(mapExecutors(driver)).contains("fallback").doesNotContain("0", "1");
              return driver.measure(written::check);
            });

    assertReadFromFiles(run);
  }

  @OnSpark(quick = Spark.V3_5)
  void underTheServiceReadsComeFromMemoryUntilThePeerIsKilledWithinABlock(Spark spark) {
    Setup setup = TestGpu.in(served("service")).faro("device.size", "256m");
    // Far less than a block, so that the reader cannot have it all before the loss.
    Application application = spark.with(setup.set("spark.reducer.maxSizeInFlight", "1m"));
    Run<?> alive = LARGE.check(application);
    alive.assertFetchedByGet();
    alive.assertCounter("read.bytes.files").isZero();
    alive.assertCounter("write.bytes.files").isGreaterThan(alive.tasks().bytesWritten());
    application.assertDropLeavesNothing();

    Run<?> run =
        application.call(
            driver -> {
              Written written = new Written(driver);
              Pairs one = Pairs.mebibytes(64, 1);
              JavaPairRDD<Integer, byte[]> shuffled = one.shuffle(driver);
              driver.runMaps(shuffled);
              return driver.measure(
                  same -> {
                    assertThat(Pairs.digest(killingThePeer(same, shuffled)))
                        .isEqualTo(one.expected());
                    return written.check(same);
                  });
            });

    assertReadFromFiles(run);
    assertThat(run.counters().byJvm()).containsKey("2");
  }

  @OnSpark(quick = {})
  void underTheServiceIdleExecutorsLeaveAndTheirOutputStays(Spark spark) {
    Application application = spark.with(dynamic(served("dynamic-service")));

    Run<Digest> run =
        application.call(
            driver -> {
              JavaPairRDD<Integer, byte[]> shuffled = LARGE.shuffle(driver);
              driver.runMaps(shuffled);
              Await.until("all have left", PATIENCE, () -> driver.liveExecutors(), Set::isEmpty);
              return readOnAnyExecutors(driver, shuffled);
            });

    assertThat(run.value()).isEqualTo(LARGE.expected());
    assertReadFromFiles(run);
  }

  @OnSpark(quick = {})
  void aHostThatVanishesIsNotWaitedForOnceTheDriverKnows(Spark spark) {
    Setup setup = TestGpu.in(served("silent")).faro("device.size", "256m");
    Application application = spark.with(setup.set("spark.network.timeout", "1h"));

    Run<?> run =
        application.call(
            driver -> {
              Written written = new Written(driver);
              long pid = driver.onEachExecutor(() -> ProcessHandle.current().pid()).get("0");
              // Its sockets stay open and say nothing, as a lost host's do.
              Shell.signal("STOP", pid);
              try {
                driver.context().sc().killExecutor("0");
                Await.until(
                    "it is gone",
                    PATIENCE,
                    () -> driver.liveExecutors(),
                    ids -> !ids.contains("0"));
                driver.expectExecutors(1);
                return driver.measure(written::check);
              } finally {
                ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly);
              }
            });

    assertReadFromFiles(run);
  }

  @OnSpark(quick = {})
  void withTrackingIdleExecutorsStayUntilTheirShufflesAreGone(Spark spark) {
    Application application =
        spark.with(
            dynamic(Setup.cluster("tracking").required())
                .set("spark.dynamicAllocation.shuffleTracking.enabled", "true"));

    Run<Digest> run =
        application.call(
            driver -> {
              JavaPairRDD<Integer, byte[]> shuffled = LARGE.shuffle(driver);
              driver.runMaps(shuffled);
              Set<String> mapExecutors = mapExecutors(driver);
              Thread.sleep(8_000);
              assertThat(driver.liveExecutors()).containsAll(mapExecutors);
              Run<Digest> read = readOnAnyExecutors(driver, shuffled);
              driver.dropShuffles();
              Await.until("all have left", PATIENCE, () -> driver.liveExecutors(), Set::isEmpty);
              return read;
            });

    assertThat(run.value()).isEqualTo(LARGE.expected());
    assertThat(run.tasks().recordsWritten()).as("records of maps that ran again").isZero();
    run.assertCounter(Machine.expectsUcx() ? "read.bytes.ucx" : "read.bytes.spark").isPositive();
  }

  /** Shuffles of every kind, whose maps have run. */
  private static final class Written {
    private final JavaPairRDD<Integer, DeviceBlock> adopted;
    private final JavaPairRDD<Integer, DeviceBlock> onGpu;
    private final JavaPairRDD<Integer, byte[]> large;
    private final JavaPairRDD<Integer, byte[]> small;

    Written(Driver driver) throws Exception {
      large = LARGE.shuffle(driver);
      driver.runMaps(large);
      small = SMALL.shuffle(driver);
      driver.runMaps(small);
      onGpu = ON_GPU.written(driver);
      adopted = ADOPTED.written(driver);
    }

    Void check(Driver driver) {
      assertThat(Pairs.digest(large)).isEqualTo(LARGE.expected());
      assertThat(Pairs.digest(small)).isEqualTo(SMALL.expected());
      ON_GPU.checkOnEachExecutor(driver, onGpu);
      return ADOPTED.checkOnEachExecutor(driver, adopted);
    }
  }

  private static Run<?> withoutValue(Run<?> run) {
    return new Run<>(null, run.tasks(), run.counters());
  }

  private static void assertReadFromFiles(Run<?> run) {
    assertThat(run.tasks().fetchFailures()).isEmpty();
    assertThat(run.tasks().recordsWritten()).as("records of maps that ran again").isZero();
    run.assertCounter("read.bytes.files").isPositive();
  }

  private static Setup retiring(String name) {
    return Elastic.migrating(
        TestGpu.in(Setup.cluster(name).required())
            .faro("host.size", "2m")
            .faro("device.size", "6m"));
  }

  private static Setup served(String name) {
    return Elastic.served(Setup.cluster(name).required(), service.settings());
  }

  private static Run<Digest> readOnAnyExecutors(
      Driver driver, JavaPairRDD<Integer, byte[]> shuffled) throws Exception {
    return Elastic.measureOnAnyExecutors(driver, same -> Pairs.digest(shuffled));
  }

  /** The reader kills the other executor, once a get has brought the start of a block. */
  private static JavaPairRDD<Integer, byte[]> killingThePeer(
      Driver driver, JavaPairRDD<Integer, byte[]> shuffled) {
    List<Long> both =
        List.copyOf(driver.onEachExecutor(() -> ProcessHandle.current().pid()).values());
    return shuffled.mapPartitionsToPair(
        records -> {
          List<Tuple2<Integer, byte[]>> all = new ArrayList<>();
          while (TaskContext.get().taskMetrics().shuffleReadMetrics().remoteBytesRead() == 0) {
            all.add(records.next());
            TaskContext.get().taskMetrics().mergeShuffleReadMetrics();
          }
          Shell.signal("KILL", both.get(1 - both.indexOf(ProcessHandle.current().pid())));
          records.forEachRemaining(all::add);
          return all.iterator();
        });
  }
}
