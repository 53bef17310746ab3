package dev.faro.tools.bench;

import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** A SQL repartition by key of rows of five longs and a string. */
record Repartition(String name, int maps, int width, long records, Map<String, String> settings)
    implements Workload {
  /** A length, the null bits, six fields, and the string padded to whole words. */
  static final int ROW_BYTES = 4 + 8 + 6 * 8 + 16;

  /** With as many maps as reducers. */
  Repartition(int width, long records) {
    this("repartition-" + width, width, width, records, Map.of());
  }

  @Override
  public long bytes() {
    return records * ROW_BYTES;
  }

  @Override
  public String run(SparkSession spark) {
    return digest(rows(spark).repartition(width, functions.col("key")), "spark_partition_id()");
  }

  @Override
  public String expected(SparkSession spark) {
    return digest(rows(spark), "pmod(hash(key), " + width + ")");
  }

  /** Like a fact table. Pure noise would waste stock's compression, and constants flatter it. */
  private Dataset<Row> rows(SparkSession spark) {
    return spark
        .range(0, records, 1, maps)
        .selectExpr(
            "id",
            "xxhash64(id) AS key",
            "1700000000000 + id * 10 + pmod(xxhash64(id, 1), 1000) AS time",
            "pmod(xxhash64(id, 2), 1000000) AS amount",
            "pmod(xxhash64(id, 3), 100) AS kind",
            "concat('user-', pmod(xxhash64(id, 4), 100000000)) AS name");
  }

  /** Covers every column of every row, and the partition that the row ended in. */
  private static String digest(Dataset<Row> rows, String partition) {
    return rows.selectExpr("xxhash64(id, key, time, amount, kind, name, " + partition + ") AS hash")
        .selectExpr("count(*)", "bit_xor(hash)", "sum(hash & 65535)")
        .collectAsList()
        .toString();
  }
}
