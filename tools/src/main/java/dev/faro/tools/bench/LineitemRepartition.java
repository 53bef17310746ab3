package dev.faro.tools.bench;

import dev.faro.tools.cluster.Comparison;
import dev.faro.tools.tpch.TpchData;
import java.io.IOException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** A repartition of TPC-H's lineitem, with all its columns, by order key. */
record LineitemRepartition(TpchData data) implements Workload {
  private static final String TABLE = "lineitem";
  private static final String KEY = "l_orderkey";
  private static final int WIDTH = 200;

  /** The table has about 6 M rows at scale 1. The exact number is random. */
  private static final long LEAST_ROWS_AT_SCALE_1 = 5_900_000;

  /** The mean size of a serialized row: its length, null bits, 16 fields and five strings. */
  private static final int ROW_BYTES = 4 + 8 + 16 * 8 + 70;

  @Override
  public String name() {
    return TABLE;
  }

  @Override
  public void prepare(Comparison comparison) throws IOException {
    data.prepare(comparison);
  }

  @Override
  public String run(SparkSession spark) {
    return Repartition.digest(
        data.read(spark, TABLE).repartition(WIDTH, functions.col(KEY)), "spark_partition_id()");
  }

  @Override
  public String expected(SparkSession spark) {
    return Repartition.digest(data.read(spark, TABLE), "pmod(hash(" + KEY + "), " + WIDTH + ")");
  }

  @Override
  public long records() {
    return (long) (data.scale() * LEAST_ROWS_AT_SCALE_1);
  }

  @Override
  public long bytes() {
    return records() * ROW_BYTES;
  }
}
