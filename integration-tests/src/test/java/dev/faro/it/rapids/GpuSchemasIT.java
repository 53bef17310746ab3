package dev.faro.it.rapids;

import static java.util.Comparator.nullsFirst;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.spark_partition_id;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import scala.Tuple2;

/** Random schemas, nulls and empty partitions arrive as they do by RAPIDS' default shuffle. */
class GpuSchemasIT {
  private static final Comparator<Row> BY_PARTITION_AND_KEY =
      Comparator.<Row, Integer>comparing(row -> row.getAs("partition"))
          .thenComparing(row -> row.<Integer>getAs("key"), nullsFirst(Integer::compare))
          .thenComparing(row -> row.<Long>getAs("id"));

  private static RapidsCluster cluster;

  private enum Partitioning {
    HASH,
    RANGE,
    ROUND_ROBIN,
    SINGLE
  }

  @BeforeAll
  static void start() {
    cluster =
        OnGpu.start(
            OnGpu.busy("gpu-schemas")
                .set("spark.sql.adaptive.enabled", "false")
                .set("spark.sql.datetime.java8API.enabled", "true")
                // RAPIDS cannot sort maps, and would leave a round robin of them to the CPU.
                .set("spark.sql.execution.sortBeforeRepartition", "false"));
  }

  @AfterAll
  static void stop() {
    if (cluster != null) {
      cluster.close();
    }
  }

  /** {@code -Dfaro.seeds=100-199} picks others. */
  static LongStream seeds() {
    long[] ends =
        Stream.of(System.getProperty("faro.seeds", "1-40").split("-"))
            .mapToLong(Long::parseLong)
            .toArray();
    return LongStream.rangeClosed(ends[0], ends[1]);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void eachPartitioningGivesTheSameRowsInTheSamePartitions(long seed) {
    Run<Void> run =
        cluster
            .application()
            .run(
                driver -> {
                  for (Partitioning partitioning : Partitioning.values()) {
                    assertThat(shuffle(driver, seed, partitioning, Map.of()))
                        .as(
                            () ->
                                partitioning
                                    + " of "
                                    + RandomTable.of(driver.session(), seed).schema().sql())
                        .isEqualTo(shuffle(driver, seed, partitioning, OnGpu.WITHOUT_FARO));
                  }
                  return null;
                });

    run.assertCounter("rapids.exchanges").isEqualTo(Partitioning.values().length);
    run.assertCounter("write.bytes.device").isPositive();
  }

  private static List<String> shuffle(
      Driver driver, long seed, Partitioning partitioning, Map<String, String> route)
      throws Exception {
    // Small batches give a map several blocks for a partition, and a reader several batches.
    Map<String, String> settings =
        OnGpu.with(route, "spark.rapids.sql.batchSizeBytes", seed % 2 == 0 ? "16k" : "1g");
    return new Query("SELECT 1", settings)
        .run(
            driver,
            unused -> {
              Dataset<Row> table = RandomTable.of(driver.session(), seed);
              int partitions = seed % 3 == 0 ? 41 : 5;
              Dataset<Row> shuffled =
                  switch (partitioning) {
                    case HASH -> table.repartition(partitions, col("key"));
                    case RANGE -> table.repartitionByRange(partitions, col("key"), col("id"));
                    case ROUND_ROBIN -> table.repartition(partitions);
                    case SINGLE -> table.repartition(1);
                  };
              Stream<Row> rows =
                  shuffled.withColumn("partition", spark_partition_id()).collectAsList().stream();
              // Range bounds are sampled anew each time, so only the order can be compared.
              return partitioning == Partitioning.RANGE
                  ? rows.sorted(BY_PARTITION_AND_KEY).map(GpuSchemasIT::withoutPartition).toList()
                  : rows.map(GpuSchemasIT::text).sorted().toList();
            });
  }

  private static String withoutPartition(Row row) {
    return text(row).replaceFirst(", \\d+]$", "]");
  }

  /** {@code Row.json} refuses intervals, and {@code toString} hides the bytes of an array. */
  private static String text(Object value) {
    List<String> parts = new ArrayList<>();
    if (value instanceof Row row) {
      IntStream.range(0, row.size()).forEach(field -> parts.add(text(row.get(field))));
    } else if (value instanceof scala.collection.Iterable<?> items) {
      items.iterator().foreach(item -> parts.add(text(item)));
    } else if (value instanceof Tuple2<?, ?> entry) {
      return text(entry._1()) + "=" + text(entry._2());
    } else {
      return value instanceof byte[] bytes ? Arrays.toString(bytes) : String.valueOf(value);
    }
    return parts.toString();
  }
}
