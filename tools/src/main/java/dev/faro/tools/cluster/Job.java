package dev.faro.tools.cluster;

import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.sql.SparkSession;

/**
 * Code to run in the driver of an {@link Application}. It and its result travel by Java
 * serialization.
 */
public interface Job<T> extends Serializable {
  T run(SparkSession spark) throws IOException;
}
