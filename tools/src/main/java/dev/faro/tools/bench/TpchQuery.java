package dev.faro.tools.bench;

import dev.faro.tools.cluster.Comparison;
import dev.faro.tools.tpch.TpchData;
import dev.faro.tools.tpch.TpchQueries;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** One TPC-H query with broadcast joins off. The first variant's answer is the expected result. */
record TpchQuery(TpchData data, int number) implements Workload {
  static final String PREFIX = "tpch-q";

  @Override
  public String name() {
    return PREFIX + number;
  }

  @Override
  public Map<String, String> settings() {
    return Map.of("spark.sql.autoBroadcastJoinThreshold", "-1");
  }

  @Override
  public void prepare(Comparison comparison) throws IOException {
    data.prepare(comparison);
  }

  @Override
  public String run(SparkSession spark) throws IOException {
    List<String> rows = TpchQueries.job(data, number).run(spark);
    return rows.size() + " rows with hash " + rows.stream().mapToLong(String::hashCode).sum();
  }

  @Override
  public String expected(SparkSession spark) throws IOException {
    return run(spark);
  }

  @Override
  public long records() {
    return 1;
  }

  @Override
  public long bytes() {
    return (long) (data.scale() * 5e8);
  }
}
