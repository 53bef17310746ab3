package dev.faro.tools.bench;

import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** A SQL repartition by key of rows of five longs and a string. */
record Repartition(String name, int maps, int width, long records, Map<String, String> settings)
    implements Workload {
  /** The size of a serialized row: its length, null bits, six fields and the padded string. */
  static final int ROW_BYTES = 4 + 8 + 6 * 8 + 16;

  /** Creates a repartition with as many maps as reducers. */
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

  /**
   * Generates rows that compress like a fact table, so that the sort shuffle's codec counts fairly.
   */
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

  /** Returns a checksum of every column of every row, and of the partition that holds the row. */
  static String digest(Dataset<Row> rows, String partition) {
    return rows.selectExpr(
            "xxhash64(" + String.join(", ", rows.columns()) + ", " + partition + ") AS hash")
        .selectExpr("count(*)", "bit_xor(hash)", "sum(hash & 65535)")
        .collectAsList()
        .toString();
  }
}
