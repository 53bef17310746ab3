package dev.faro.it;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.api.java.JavaFutureAction;
import org.junit.jupiter.api.io.TempDir;
import scala.Tuple2;

/** Memory comes back however a reader ends, and is used again without a new registration. */
class LifetimeIT {
  @OnSpark(quick = Spark.V4_3)
  void releasesAReaderThatALimitAbandons(Spark spark) {
    Application application = spark.standard();
    Pairs pairs = Pairs.mebibytes(Suite.size(64, 256), 1);

    Run<Map<Integer, byte[]>> run =
        application.run(
            driver ->
                pairs.shuffle(driver).take(3).stream().collect(toMap(Tuple2::_1, Tuple2::_2)));

    assertThat(run.value())
        .hasSize(3)
        .allSatisfy((key, value) -> assertThat(value).isEqualTo(pairs.values().of(key)));
    run.assertOnFaro();
    assertNoLeaseRemains(application);
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V4_3)
  void stopsAndReleasesTheReadersOfAKilledJob(Spark spark, @TempDir File marks) {
    Application application = spark.standard();
    Pairs pairs = Pairs.mebibytes(Suite.size(64, 256), 2);

    Run<Digest> run =
        application.run(
            driver -> {
              var shuffled = pairs.shuffle(driver);
              JavaFutureAction<Void> job =
                  shuffled.foreachPartitionAsync(records -> readUntilKilled(records, marks));
              Await.until("both readers are open", () -> marks.list().length, n -> n == 2);
              job.cancel(true);
              return Pairs.digest(shuffled);
            });

    assertThat(marks.list()).contains("stopped-0", "stopped-1");
    assertThat(run.value()).as("the same shuffle, read again").isEqualTo(pairs.expected());
    run.assertFetchedByGet();
    assertNoLeaseRemains(application);
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V4_3)
  void freesTheOutputOfAMapThatFails(Spark spark) {
    Application application = spark.standard();
    Pairs.Values failsLate =
        key -> {
          if (key == 47) {
            throw new IllegalStateException("bad record");
          }
          return Pairs.randomBytes(key, 1 << 20);
        };
    // More than a write buffer, so that part of the output is in the store by then.
    Pairs pairs = new Pairs(1, 48, 2, failsLate, true);

    assertThatThrownBy(() -> application.run(driver -> pairs.shuffle(driver).count()))
        .hasMessageContaining("bad record");

    Await.until(
        "the pool is empty, with the shuffle still registered",
        () -> application.call(Driver::counters).get("pool.host.usedBytes"),
        used -> used == 0);
  }

  @OnSpark(quick = Spark.V4_3)
  void registersMemoryRatherThanBlocksMapsOrShuffles(Spark spark) {
    Machine.assumeUcx();
    Application application = spark.standard();
    Pairs.mebibytes(16, 4).check(application).assertFetchedByGet();
    assertThat(application.call(Driver::counters).get("pool.registrations")).isPositive();

    // Ever more maps and blocks, of 2 MiB in all.
    for (int maps : List.of(4, 8, 16, 32)) {
      Run<?> run = Pairs.random(maps, 2048 / maps, 2 * maps, 1024).check(application);

      run.assertFetchedByGet();
      run.assertCounter("pool.registrations").isZero();
    }
  }

  @OnSpark(quick = Spark.V4_3)
  void releasesAReaderWhoseThreadOutlivesItsTask(Spark spark) {
    Application application = spark.standard();
    Pairs pairs = Pairs.random(4, 100_000, 1, 100);

    Run<Integer> run =
        application.run(driver -> pairs.shuffle(driver).keys().pipe("cat").take(1).size());

    assertThat(run.value()).isOne();
    run.assertOnFaro();
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = {})
  void aTaskThatOpensThousandsOfReadersKeepsNoneOfThem(Spark spark) {
    // Each reader's buffer for these rows would otherwise stay: 3 GiB in a heap of one.
    Run<Long> run =
        spark
            .standard()
            .run(
                driver -> {
                  var wide =
                      driver
                          .session()
                          .range(0, 1, 1, 1)
                          .selectExpr("id", "repeat(string(id), 2000000)")
                          .repartition(1);
                  var rows = wide.queryExecution().toRdd().toJavaRDD().map(row -> row.getLong(0));
                  return driver
                      .context()
                      .parallelize(Collections.nCopies(1500, 0), 1)
                      .cartesian(rows)
                      .count();
                });

    assertThat(run.value()).isEqualTo(1500);
    run.assertOnFaro();
  }

  /** A kill need not interrupt the thread, so the reader itself has to notice it. */
  private static void readUntilKilled(Iterator<?> records, File marks) throws IOException {
    TaskContext task = TaskContext.get();
    records.next();
    Files.createFile(new File(marks, "open-" + task.partitionId()).toPath());
    Await.until("the task is killed", task::isInterrupted, killed -> killed);
    try {
      records.forEachRemaining(record -> {});
    } catch (TaskKilledException e) {
      Files.createFile(new File(marks, "stopped-" + task.partitionId()).toPath());
      throw e;
    }
  }

  private static void assertNoLeaseRemains(Application application) {
    Await.until(
        "no lease is open",
        () -> application.call(Driver::counters).get("leases.open"),
        open -> open == 0);
  }
}
