package dev.faro.shuffle.config;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.Network$;
import org.apache.spark.internal.config.package$;

/**
 * Reads Spark's settings through Spark's own definitions, with their defaults and their errors.
 * {@code SparkConf.getBoolean} and its like would refuse values that Spark accepts: those with
 * surrounding blanks, and references to other settings or to the environment.
 */
record SparkSettings(SparkConf conf) {
  static {
    // Spark registers the definitions when these objects are initialised.
    var unused = List.of(package$.MODULE$, Network$.MODULE$);
  }

  boolean isOn(String key) {
    return get(key, Boolean.class);
  }

  <T> T get(String key, Class<T> type) {
    return type.cast(conf.get(requireNonNull(ConfigEntry.findEntry(key), key)));
  }
}
