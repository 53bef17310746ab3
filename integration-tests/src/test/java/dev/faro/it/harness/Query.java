package dev.faro.it.harness;

import java.io.Serializable;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A SQL query, with settings that apply to it alone. */
public record Query(String sql, Map<String, String> settings) implements Job<Query.Result> {

  /** The rows, and the plan as adaptive execution left it. */
  public record Result(Digest digest, String plan) implements Serializable {}

  /** Code that runs a query's Dataset while the query's settings hold. */
  @FunctionalInterface
  public interface Action<T> {
    T apply(Dataset<Row> dataset) throws Exception;
  }

  public Query(String sql) {
    this(sql, Map.of());
  }

  @Override
  public Result run(Driver driver) throws Exception {
    return run(
        driver,
        dataset ->
            new Result(Digest.of(dataset), dataset.queryExecution().executedPlan().toString()));
  }

  public <T> T run(Driver driver, Action<T> action) throws Exception {
    SparkSession session = driver.session();
    settings.forEach(session.conf()::set);
    try {
      return action.apply(session.sql(sql));
    } finally {
      settings.keySet().forEach(session.conf()::unset);
    }
  }
}
