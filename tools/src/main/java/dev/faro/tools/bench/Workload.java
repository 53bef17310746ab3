package dev.faro.tools.bench;

import dev.faro.tools.cluster.Arena;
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

  /** Returns how many records must cross the shuffle, lest Spark optimise the work away. */
  long records();

  /** Returns about how many bytes one run shuffles, uncompressed. */
  long bytes();

  /**
   * Returns what it needs set for every contender. Workloads that differ get clusters of their own.
   */
  default Map<String, String> settings() {
    return Map.of();
  }

  /** Makes its input, before any contender starts. */
  default void prepare(Arena arena) throws IOException {}
}
