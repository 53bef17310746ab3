package dev.faro.shuffle;

import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/** The entry point. It has no writer or reader yet: every shuffle is a sort shuffle. */
public final class FaroShuffleManager extends SortShuffleManager {
  public FaroShuffleManager(SparkConf conf) {
    super(conf);
  }

  /** Returns this JVM's counters. */
  public static Map<String, Long> counters() {
    return Map.of();
  }
}
