package dev.faro.tools.demo;

import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cluster.JobMetrics;
import dev.faro.tools.cluster.MetricsCollector;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.execution.SparkSqlParser;
import org.jspecify.annotations.Nullable;

/** A query to time. */
record Query(String name, String sql) implements Serializable {
  /** Checks the syntax without a session. A command is refused, as it would run several times. */
  static Query checked(String name, String sql) {
    try {
      SparkSqlParser parser = new SparkSqlParser();
      parser.parseQuery(sql);
      // The call above stops at the first word that it cannot use.
      parser.parsePlan(sql);
      return new Query(name, sql);
    } catch (Exception e) { // Scala throws ParseException without declaring it.
      String cause = e instanceof ParseException ? e.getMessage() : e.toString();
      throw new CommandException("--sql must be one query: " + String.valueOf(cause).strip(), e);
    }
  }

  /** Times the query up to a local checkpoint, then saves its rows to {@code output} if given. */
  JobMetrics run(SparkSession spark, @Nullable SavedResult output) throws IOException {
    MetricsCollector.Measured<Dataset<Row>> run =
        MetricsCollector.measure(spark, unused -> spark.sql(sql).localCheckpoint());
    if (output != null) {
      output.save(run.result());
    }
    for (var stored :
        JavaSparkContext.fromSparkContext(spark.sparkContext()).getPersistentRDDs().values()) {
      if (stored.isCheckpointed()) {
        stored.unpersist(true);
      }
    }
    return run.metrics();
  }
}
