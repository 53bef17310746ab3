package dev.faro.shuffle.compat;

import java.util.Optional;
import java.util.Set;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.MapOutputTrackerWorker;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockManager;

/** What the driver knows of the application's executors. */
public final class Cluster {
  /** The executor id under which Spark lists its fallback storage. */
  public static final String FALLBACK_STORAGE = "fallback";

  private Cluster() {}

  /** On the driver, returns the live executors' ids, or empty in local mode. */
  public static Optional<Set<String>> liveExecutors(SparkContext context) {
    if (!(context.schedulerBackend() instanceof ExecutorAllocationClient scheduler)) {
      return Optional.empty();
    }
    return Optional.of(
        Set.copyOf(
            Sequences.call(
                String.class,
                () ->
                    ExecutorAllocationClient.class.getMethod("getExecutorIds").invoke(scheduler))));
  }

  /** Asks the driver whether the executor is still registered. */
  public static boolean isRegistered(BlockManager blockManager, String executorId) {
    return blockManager.master().getExecutorEndpointRef(executorId).isDefined();
  }

  /** Makes this executor ask the driver again where a shuffle's maps are. */
  public static void forgetLocations(int shuffleId) {
    if (SparkEnv.get().mapOutputTracker() instanceof MapOutputTrackerWorker cache) {
      cache.unregisterShuffle(shuffleId);
    }
  }
}
