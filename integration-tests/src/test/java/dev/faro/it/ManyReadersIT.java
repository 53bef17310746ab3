package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Proc;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.shuffle.FaroShuffleManager;
import dev.faro.tools.cluster.ShuffleService;
import java.io.IOException;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import scala.Tuple2;

/** However many readers a task has open, its memory is bounded and their records are right. */
class ManyReadersIT {
  private static final long MIB = 1 << 20;

  /** The manual's formula for one core: the receive pool, the staging pool and one task. */
  private static final long BUFFER_BYTES = (16 + 8 + 13) * MIB;

  /** What the JVM itself may add meanwhile, for classes, compiled code and threads. */
  private static final long JVM_BYTES = 24 * MIB;

  private record Footprint(long residentBytes, long heapBytes, long leases)
      implements Serializable {
    static Footprint now() throws IOException {
      System.gc();
      return new Footprint(
          Proc.status("VmRSS") << 10,
          ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
          openLeases());
    }

    Footprint since(Footprint earlier) {
      return new Footprint(
          residentBytes - earlier.residentBytes, heapBytes - earlier.heapBytes, leases);
    }
  }

  /** With all of the heap resident from the start, any growth of the process is off the heap. */
  private static Setup setup(String name) {
    return Setup.cluster(name)
        .withFaroInSight()
        .faro("host.size", "64m")
        .set("spark.reducer.maxSizeInFlight", "16m")
        .set(
            "spark.executor.extraJavaOptions",
            "-Xms1g -XX:+AlwaysPreTouch -XX:+UseSerialGC -XX:TieredStopAtLevel=1");
  }

  private static Application overUcx(Spark spark) {
    return spark.with(setup("many-readers").required());
  }

  private static long openLeases() {
    return FaroShuffleManager.counters().get("leases.open");
  }

  /** Half of each value is zeros, so that what spills to disk is compressed. */
  private static Pairs pairs(int mib, int reducers) {
    return new Pairs(
        4, mib * 64, reducers, key -> Arrays.copyOf(Pairs.randomBytes(key, 2048), 4096), true);
  }

  @OnSpark(quick = Spark.V3_5)
  void twoHundredUnfinishedReadersStayWithinTheFormula(Spark spark) {
    Application application = overUcx(spark);
    Pairs pairs = pairs(Suite.size(400, 1640), 200);

    Run<Footprint> run = application.runLong(driver -> growthFromFirstRecords(driver, pairs));

    System.out.println("200 unfinished readers: " + run.value());
    assertThat(run.value().residentBytes()).isLessThan(BUFFER_BYTES + JVM_BYTES);
    assertThat(run.value().heapBytes()).isLessThan(16 * MIB);
    assertThat(run.value().leases()).isLessThanOrEqualTo(4);
    assertThat(run.tasks().recordsRead()).isEqualTo(200);
    run.assertOnFaro();
    application.assertDropLeavesNothing();
  }

  /** One task takes one record from each partition, and measures itself before it ends. */
  private static Footprint growthFromFirstRecords(Driver driver, Pairs pairs) throws Exception {
    var shuffled = pairs.shuffle(driver);
    driver.runMaps(shuffled);
    int reducers = pairs.reducers();
    return shuffled
        .mapPartitions(records -> List.of(records.next()._1() % reducers).iterator())
        .coalesce(1)
        .mapPartitions(
            firsts -> {
              Footprint before = Footprint.now();
              List<Integer> partitions = new ArrayList<>();
              firsts.forEachRemaining(partitions::add);
              assertThat(partitions).hasSize(reducers).doesNotHaveDuplicates();
              return List.of(Footprint.now().since(before)).iterator();
            })
        .collect()
        .get(0);
  }

  @OnSpark(quick = Spark.V3_5)
  void interleavedReadersResumeOverUcx(Spark spark) {
    interleave(overUcx(spark)).forEach(Run::assertFetchedByGet);
  }

  @OnSpark(quick = {})
  void interleavedReadersResumeOverSparksTransport(Spark spark) {
    interleave(spark.with(setup("many-readers-no-ucx").withoutUcx()))
        .forEach(Run::assertFetchedBySparkTransport);
  }

  /** Blocks are larger than a fetch, or far smaller; they come from memory and from disk. */
  private static List<Run<?>> interleave(Application application) {
    List<Run<?>> runs = new ArrayList<>();
    for (Pairs pairs :
        List.of(pairs(160, 8), Pairs.random(16, 2000, 30, 100).withJavaSerialization())) {
      Run<Long> run =
          application.run(
              driver -> {
                var shuffled = pairs.shuffle(driver);
                driver.runMaps(shuffled);
                JavaRDD<Tuple2<Integer, byte[]>> records = shuffled.map(record -> record);
                List<Partition> partitions = new ArrayList<>(records.partitions());
                return driver
                    .together(1)
                    .map(slot -> readAtRandom(pairs, records, partitions, () -> {}))
                    .collect()
                    .get(0);
              });
      assertThat(run.value()).isEqualTo((long) pairs.maps() * pairs.recordsPerMap());
      run.assertReadWhatWasWritten();
      runs.add(run);
    }
    application.assertDropLeavesNothing();
    return runs;
  }

  @OnSpark(quick = {})
  void suspendedReadersResumeFromTheShuffleService(Spark spark) throws IOException {
    try (ShuffleService service = new ShuffleService()) {
      Setup setup = setup("many-readers-served").required();
      for (Map.Entry<String, String> setting : service.settings().entrySet()) {
        setup = setup.set(setting.getKey(), setting.getValue());
      }
      Pairs pairs = pairs(160, 8);

      long fromFiles = spark.with(setup).call(driver -> readWhileThePeerDies(driver, pairs));

      assertThat(fromFiles).isPositive();
    }
  }

  /** Returns how many bytes came from files. */
  private static long readWhileThePeerDies(Driver driver, Pairs pairs) throws Exception {
    List<Long> pids =
        List.copyOf(driver.onEachExecutor(() -> ProcessHandle.current().pid()).values());
    var shuffled = pairs.shuffle(driver);
    driver.runMaps(shuffled);
    JavaRDD<Tuple2<Integer, byte[]>> records = shuffled.map(record -> record);
    List<Partition> partitions = new ArrayList<>(records.partitions());
    return driver
        .together(1)
        .map(
            slot -> {
              long peer = pids.get(1 - pids.indexOf(ProcessHandle.current().pid()));
              assertThat(readAtRandom(pairs, records, partitions, () -> Shell.signal("KILL", peer)))
                  .isEqualTo((long) pairs.maps() * pairs.recordsPerMap());
              return FaroShuffleManager.counters().get("read.bytes.files");
            })
        .collect()
        .get(0);
  }

  /**
   * Opens every partition, and reads a few records at a time from one at random. Checks that each
   * is the very next of its block, and returns how many there were.
   */
  private static long readAtRandom(
      Pairs pairs,
      JavaRDD<Tuple2<Integer, byte[]>> records,
      List<Partition> partitions,
      Runnable afterAQuarter) {
    List<Iterator<Tuple2<Integer, byte[]>>> readers = new ArrayList<>();
    partitions.forEach(partition -> readers.add(records.iterator(partition, TaskContext.get())));
    List<Integer> unfinished = new ArrayList<>(IntStream.range(0, readers.size()).boxed().toList());
    int[][] taken = new int[pairs.reducers()][pairs.maps()];
    SplittableRandom random = new SplittableRandom(1);
    long count = 0;
    while (!unfinished.isEmpty()) {
      int reducer = unfinished.get(random.nextInt(unfinished.size()));
      Iterator<Tuple2<Integer, byte[]>> reader = readers.get(reducer);
      for (int left = 1 << random.nextInt(8); left > 0 && reader.hasNext(); left--) {
        Tuple2<Integer, byte[]> record = reader.next();
        int map = record._1() / pairs.recordsPerMap();
        int start = map * pairs.recordsPerMap();
        int first = start + Math.floorMod(reducer - start, pairs.reducers());
        int key = first + taken[reducer][map]++ * pairs.reducers();
        if (record._1() != key || !Arrays.equals(record._2(), pairs.values().of(key))) {
          throw new AssertionError("Expected the record of key " + key + ", not " + record._1());
        }
        if (++count == pairs.maps() * pairs.recordsPerMap() / 4) {
          afterAQuarter.run();
        }
      }
      if (!reader.hasNext()) {
        unfinished.remove(Integer.valueOf(reducer));
      }
    }
    return count;
  }

  @OnSpark(quick = Spark.V3_5)
  void aZipOfEightSqlShufflesPairsTheRightRows(Spark spark) {
    int rows = 200_000;
    Run<List<Long>> run =
        overUcx(spark)
            .run(
                driver -> {
                  // With one map, each reader has one block, whose order is fixed.
                  JavaRDD<Long> zipped = idsThroughAShuffle(driver, rows);
                  for (int more = 0; more < 7; more++) {
                    zipped =
                        zipped
                            .zip(idsThroughAShuffle(driver, rows))
                            .map(ids -> ids._1().equals(ids._2()) ? ids._1() : -1);
                  }
                  return zipped.coalesce(1).mapPartitions(ManyReadersIT::countInOrder).collect();
                });

    assertThat(run.value()).containsExactly((long) rows);
    run.assertOnFaro();
    run.assertReadWhatWasWritten();
  }

  private static JavaRDD<Long> idsThroughAShuffle(Driver driver, int rows) {
    Dataset<?> ids = driver.session().range(0, rows, 1, 1).repartition(1);
    return ids.queryExecution().toRdd().toJavaRDD().map(row -> row.getLong(0));
  }

  private static Iterator<Long> countInOrder(Iterator<Long> ids) {
    long count = 0;
    while (ids.hasNext() && ids.next() == count) {
      count++;
    }
    return List.of(count).iterator();
  }

  @OnSpark(quick = {})
  void aJoinOfSixShufflesGivesTheRightRows(Spark spark) {
    Run<List<Digest>> run =
        overUcx(spark)
            .run(
                driver -> {
                  Dataset<?> ids = driver.session().range(0, 500_000, 1, 4);
                  Dataset<?> joined = ids.toDF();
                  List<String> columns = new ArrayList<>(List.of("id"));
                  for (int side = 1; side < 6; side++) {
                    String column = "id * %d as v%1$d".formatted(side);
                    columns.add(column);
                    joined = joined.join(ids.selectExpr("id", column).hint("merge"), "id");
                  }
                  return List.of(
                      Digest.of(joined.coalesce(1)),
                      Digest.of(ids.selectExpr(columns.toArray(String[]::new))));
                });

    assertThat(run.value().get(0)).isEqualTo(run.value().get(1));
    run.assertFetchedByGet();
    run.assertReadWhatWasWritten();
  }

  @OnSpark(quick = {})
  void anIdleReaderGivesUpItsLeaseAndResumes(Spark spark) {
    Pairs pairs = Pairs.mebibytes(16, 1);

    Run<Digest> run =
        spark
            .with(Setup.local("idle-reader").withFaroInSight().required())
            .run(
                driver ->
                    Pairs.digest(
                        pairs
                            .shuffle(driver)
                            .mapPartitionsToPair(
                                records -> {
                                  assertThat(records.hasNext()).isTrue();
                                  assertThat(openLeases()).isPositive();
                                  Await.until(
                                      "no lease is open", () -> openLeases(), open -> open == 0);
                                  return records;
                                })));

    assertThat(run.value()).isEqualTo(pairs.expected());
    run.assertOnFaro();
    run.assertReadWhatWasWritten();
  }
}
