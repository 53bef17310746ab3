package dev.faro.tools.bench;

import dev.faro.tools.cluster.Comparison;
import java.io.IOException;
import java.io.Serializable;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** A job to time. Add a new one to {@link Workloads}. */
interface Workload extends Serializable {
  String name();

  /** Runs the job, and returns a short digest of all that the reducers read. */
  String run(SparkSession spark) throws IOException;

  /** Returns the right digest, worked out without the shuffle that is being timed. */
  String expected(SparkSession spark) throws IOException;

  /** Returns how many records must cross the shuffle, which shows that Spark did not skip it. */
  long records();

  /** Returns about how many bytes one run shuffles, uncompressed. */
  long bytes();

  /** Returns Spark settings for every variant. Each distinct set gets its own applications. */
  default Map<String, String> settings() {
    return Map.of();
  }

  /** Generates the workload's input, before any variant starts. */
  default void prepare(Comparison comparison) throws IOException {}
}
