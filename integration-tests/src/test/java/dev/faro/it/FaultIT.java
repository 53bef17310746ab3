package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Damage;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.Partition;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestMethodOrder;

/** Output that is damaged, dropped or written twice gives the right records or a fetch failure. */
@TestMethodOrder(OrderAnnotation.class)
class FaultIT {
  /** Tests in local mode go first, so that the others can share one cluster. */
  private static final int LOCAL = 1;

  private static Application withSmallFetches(Spark spark) {
    return spark.with(
        Setup.cluster("faults")
            .withFaroInSight()
            .required()
            .faro("host.size", "24m")
            .set("spark.reducer.maxSizeInFlight", "1m")
            .set("spark.network.timeout", "20s")
            .set("spark.network.timeoutInterval", "5s")
            .set("spark.executor.heartbeatInterval", "2s"));
  }

  @OnSpark(quick = Spark.V3_5)
  void aFlippedBitInMemoryOrOnDiskMakesTheMapsRunAgain(Spark spark) {
    Pairs pairs = Pairs.mebibytes(80, 4);
    for (boolean onDisk : List.of(false, true)) {
      Run<Digest> run =
          withSmallFetches(spark)
              .run(
                  driver -> {
                    var shuffled = pairs.shuffle(driver);
                    List<Integer> ids = List.of(driver.runMaps(shuffled));
                    assertThat(
                            driver.onEachExecutor(
                                () -> onDisk ? Damage.onDisk(1) : Damage.inMemory(ids, 1, false)))
                        .containsValue(true);
                    return Pairs.digest(shuffled);
                  });

      assertThat(run.value()).isEqualTo(pairs.expected());
      assertThat(run.tasks().fetchFailures()).isNotEmpty();
    }
  }

  @OnSpark(quick = Spark.V3_5)
  @Order(LOCAL)
  void aBitThatFlipsWhileItsBlockIsReadInPlaceFailsTheTask(Spark spark) {
    // One fetch holds all of an executor's output, and has been checked by the first record.
    Pairs pairs = Pairs.random(2, 10, 1, 16_384);

    Run<Digest> run =
        spark
            .with(Setup.local("in-place").required())
            .run(
                driver -> {
                  var shuffled = pairs.shuffle(driver);
                  List<Integer> ids = List.of(driver.runMaps(shuffled));
                  return Pairs.digest(
                      shuffled.mapPartitionsToPair(
                          records -> {
                            if (TaskContext.get().stageAttemptNumber() == 0 && records.hasNext()) {
                              assertThat(Damage.inMemory(ids, 3, false)).isTrue();
                            }
                            return records;
                          }));
                });

    assertThat(run.value()).isEqualTo(pairs.expected());
    assertThat(run.tasks().fetchFailures()).hasSize(1);
  }

  @OnSpark(quick = Spark.V3_5)
  @Order(LOCAL)
  void aFlippedBitAlsoFailsATaskThatStopsEarlyAndReadsOnAnotherThread(Spark spark) {
    Pairs pairs = Pairs.random(2, 10, 1, 16_384);
    Application application = spark.with(Setup.local("in-place").required());

    assertThatThrownBy(() -> application.run(driver -> readOneAside(driver, pairs)))
        .hasMessageContaining("Faro cannot vouch for shuffle");

    application.assertDropLeavesNothing();
  }

  /** As under {@code pipe}, the thread that reads is still alive when the task ends. */
  private static long readOneAside(Driver driver, Pairs pairs) throws Exception {
    var shuffled = pairs.shuffle(driver);
    List<Integer> ids = List.of(driver.runMaps(shuffled));
    return shuffled
        .mapPartitions(
            records -> {
              int key = Executors.newCachedThreadPool().submit(() -> records.next()._1()).get();
              assertThat(Damage.inMemory(ids, 3, false)).isTrue();
              return List.of(key).iterator();
            })
        .count();
  }

  @OnSpark(quick = Spark.V3_5)
  void aShuffleThatIsDroppedInMidFetchNeverGivesItsSuccessorsBytes(Spark spark) {
    Application application = withSmallFetches(spark);
    for (int round = 0; round < Suite.size(2, 50); round++) {
      int salt = round << 20;
      Pairs dropped = new Pairs(4, 2048, 1, key -> Pairs.randomBytes(salt + key, 4096), true);
      Pairs successor = new Pairs(4, 2048, 1, key -> Pairs.randomBytes(~key, 4096), true);

      Run<Digest> run = application.run(driver -> readWhileRefilling(driver, dropped, successor));

      assertThat(run.value()).isEqualTo(dropped.expected());
      assertThat(run.tasks().fetchFailures()).isNotEmpty();
      assertThat(run.counters().byJvm()).containsOnlyKeys("0", "1", Logs.DRIVER);
    }
    application.assertDropLeavesNothing();
  }

  /**
   * The one reader pauses in mid-fetch, while the other executor drops its maps and writes new
   * ones.
   */
  private static Digest readWhileRefilling(Driver driver, Pairs dropped, Pairs successor)
      throws Exception {
    File paused = new File("scratch/paused").getAbsoluteFile();
    var shuffled = dropped.shuffle(driver);
    int id = driver.runMaps(shuffled);
    JavaFutureAction<List<Digest>> reader =
        Pairs.digests(
                shuffled.mapPartitionsToPair(
                    records -> {
                      if (TaskContext.get().stageAttemptNumber() == 0 && records.hasNext()) {
                        Files.createFile(paused.toPath());
                        Await.until("the pool is refilled", paused::exists, still -> !still);
                      }
                      return records;
                    }))
            .collectAsync();
    Await.until("the reader has paused", paused::exists, now -> now);
    driver
        .context()
        .parallelize(List.of(0), 1)
        .foreach(none -> SparkEnv.get().shuffleManager().unregisterShuffle(id));
    driver.runMaps(successor.shuffle(driver));
    Files.delete(paused.toPath());
    return Digest.sum(reader.get());
  }

  @OnSpark(quick = Spark.V3_5)
  void manyReadersInOneTaskDoNotDeadlockOnBuffers(Spark spark) {
    Pairs pairs = Pairs.mebibytes(128, 48);

    Run<Map<String, Long>> run =
        withSmallFetches(spark)
            .run(
                driver -> {
                  var shuffled = pairs.shuffle(driver);
                  driver.runMaps(shuffled);
                  List<Partition> partitions = new ArrayList<>(shuffled.partitions());
                  return driver.onEachExecutor(
                      () -> {
                        List<Iterator<?>> readers = new ArrayList<>();
                        partitions.forEach(
                            partition ->
                                readers.add(shuffled.iterator(partition, TaskContext.get())));
                        long count = 0;
                        for (readers.removeIf(reader -> !reader.hasNext());
                            !readers.isEmpty();
                            readers.removeIf(reader -> !reader.hasNext())) {
                          readers.forEach(Iterator::next);
                          count += readers.size();
                        }
                        return count;
                      });
                });

    assertThat(run.value().values()).containsOnly(pairs.expected().rows());
    run.assertOnFaro();
  }

  @OnSpark(quick = Spark.V3_5)
  void aRetriedStageWithIndeterminateOutputLosesAndRepeatsNothing(Spark spark) {
    Run<List<Long>> run =
        withSmallFetches(spark)
            .run(
                driver -> {
                  // Records reach the second shuffle in the order of their fetch, which changes.
                  var first =
                      driver
                          .context()
                          .parallelize(LongStream.range(0, 100_000).boxed().toList(), 4)
                          .repartition(4);
                  var middle =
                      first
                          .repartition(4)
                          .mapPartitions(
                              records -> {
                                if (TaskContext.get().stageAttemptNumber() == 0
                                    && TaskContext.getPartitionId() == 1) {
                                  IntStream.range(0, 1000)
                                      .forEach(SparkEnv.get().shuffleManager()::unregisterShuffle);
                                }
                                return records;
                              });
                  return middle.repartition(1).collect().stream().sorted().toList();
                });

    assertThat(run.tasks().fetchFailures()).isNotEmpty();
    assertThat(run.value()).isEqualTo(LongStream.range(0, 100_000).boxed().toList());
  }

  @OnSpark(quick = {})
  void aSpeculativeMapIsReadOnce(Spark spark) {
    Setup setup =
        Setup.cluster("speculation")
            .required()
            .set("spark.speculation", "true")
            .set("spark.speculation.quantile", "0.5")
            .set("spark.speculation.multiplier", "1.1")
            .set("spark.speculation.efficiency.enabled", "false");
    // Spark runs a second attempt only on another host.
    Application application = spark.onHub(Hosts.WIRED.run(setup));
    Pairs pairs =
        new Pairs(
            4,
            12_288,
            3,
            key -> {
              TaskContext task = TaskContext.get();
              if (key == 12_000 && task != null && task.attemptNumber() == 0) {
                Await.until("a second attempt has won", task::isInterrupted, killed -> killed);
              }
              return Pairs.randomBytes(key, 4096);
            },
            true);

    pairs.checkOnEachExecutor(application).assertFetchedByGet();

    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V3_5)
  @Order(LOCAL)
  void stoppingInMidFetchLeavesNothingAndTheJvmCanStartAgain(Spark spark) {
    stopInMidFetch(spark.with(Setup.local("restarted").required()), Suite.size(3, 20));
  }

  @OnSpark(quick = {})
  void stoppingAClusterInMidFetchCrashesNoExecutor(Spark spark) {
    stopInMidFetch(spark.with(Setup.cluster("restarted-cluster").required()), 3);
  }

  private static void stopInMidFetch(Application application, int rounds) {
    Pairs pairs = Pairs.mebibytes(32, 2);
    List<String> segments = sharedSegments();
    for (int round = 0; round < rounds; round++) {
      application.call(
          driver -> {
            File reading = new File("scratch/reading-" + UUID.randomUUID()).getAbsoluteFile();
            var unused =
                pairs
                    .shuffle(driver)
                    .foreachAsync(
                        record -> {
                          reading.createNewFile();
                          LockSupport.parkNanos(1_000_000);
                        });
            Await.until(
                "a reader is under way", Duration.ofMinutes(2), reading::exists, now -> now);
            driver.restart();
            return null;
          });
    }

    pairs.check(application).assertOnFaro();
    application.assertNoCrash();
    assertThat(sharedSegments()).isSubsetOf(segments);
  }

  /**
   * Shared memory objects that outlive their processes: named files, and System V segments that
   * nobody has attached.
   */
  private static List<String> sharedSegments() {
    try {
      Stream<String> unattached =
          Files.readAllLines(Path.of("/proc/sysvipc/shm")).stream()
              .filter(line -> line.trim().split(" +", -1)[6].equals("0"));
      return Stream.concat(
              unattached,
              Stream.of(new File("/dev/shm").list()).filter(name -> name.contains("ucx")))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
