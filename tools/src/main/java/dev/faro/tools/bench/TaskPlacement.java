package dev.faro.tools.bench;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.Partition;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.CoalescedRDD;
import org.apache.spark.rdd.CoalescedRDDPartition;
import org.apache.spark.scheduler.ExecutorCacheTaskLocation;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.StorageStatus;
import scala.Option;

/** Runs a task on a chosen executor. Call it in the driver. */
final class TaskPlacement {
  private TaskPlacement() {}

  /** Returns the live executors, in the same order each time. */
  static List<BlockManagerId> executors() {
    return Arrays.stream(SparkEnv.get().blockManager().master().getStorageStatus())
        .map(StorageStatus::blockManagerId)
        .filter(id -> !id.isDriver())
        .sorted(Comparator.comparing(BlockManagerId::executorId))
        .toList();
  }

  /**
   * Returns the same records in one partition that prefers an executor. Spark honours that while
   * the executor is idle, and the task fails anywhere else.
   */
  static <T> JavaRDD<T> inOneTaskOn(BlockManagerId executor, JavaRDD<T> records) {
    String id = executor.executorId();
    String location = new ExecutorCacheTaskLocation(executor.host(), id).toString();
    return new PlacedRdd<>(records, location)
        .toJavaRDD()
        .mapPartitions(
            all -> {
              String actual = SparkEnv.get().executorId();
              if (!actual.equals(id)) {
                throw new IllegalStateException(
                    "A task for executor " + id + " ran on executor " + actual);
              }
              return all;
            });
  }

  /**
   * States the location through the partition. Overriding {@code getPreferredLocations} or passing
   * a coalescer would need a type that differs between Scala 2.12 and 2.13.
   */
  private static final class PlacedRdd<T> extends CoalescedRDD<T> {
    private static final long serialVersionUID = 1;

    private final String location;

    PlacedRdd(JavaRDD<T> parent, String location) {
      super(parent.rdd(), 1, Option.empty(), parent.classTag());
      this.location = location;
    }

    @Override
    public Partition[] getPartitions() {
      int[] all = IntStream.range(0, prev().getNumPartitions()).toArray();
      return new Partition[] {new CoalescedRDDPartition(0, prev(), all, Option.apply(location))};
    }
  }
}
