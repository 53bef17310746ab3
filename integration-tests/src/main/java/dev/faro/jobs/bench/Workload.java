package dev.faro.jobs.bench;

import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.sql.SparkSession;

/** A job to time. Add a new one to {@link BenchOptions#workloads}. */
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

  /** Whether it runs when no workload is named. */
  default boolean isDefault() {
    return true;
  }
}
