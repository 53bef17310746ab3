package dev.faro.it.rapids;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.spark_partition_id;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random schemas, nulls and empty partitions arrive as they do by RAPIDS' default shuffle. */
class GpuSchemasIT {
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
                    case HASH -> withPartition(table.repartition(partitions, col("key")));
                    case ROUND_ROBIN -> withPartition(table.repartition(partitions));
                    case SINGLE -> withPartition(table.repartition(1));
                    // The bounds are sampled anew each time, so only the order can be compared.
                    case RANGE -> table.orderBy("key", "id");
                  };
              Stream<String> rows = shuffled.collectAsList().stream().map(Row::json);
              return (partitioning == Partitioning.RANGE ? rows : rows.sorted()).toList();
            });
  }

  private static Dataset<Row> withPartition(Dataset<Row> rows) {
    return rows.withColumn("partition", spark_partition_id());
  }
}
