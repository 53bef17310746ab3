package dev.faro.it.harness;

import java.util.List;
import java.util.Map;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.BlockStoreShuffleReader;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.ShuffledRowRDD;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Sums the numbers below 1,000 through a SQL shuffle that it reads as Delta's optimized write does:
 * it gives plain block ids to Spark's fetcher, and not to the shuffle manager's reader.
 */
public final class ByIdJob {
  public static final long SUM = 499_500;
  public static final int PARTITIONS = 3;

  private ByIdJob() {}

  /** Registers the shuffle, with this class on the call stack, and runs its four maps. */
  public static ShuffledRowRDD write(Driver driver) throws Exception {
    Query query =
        new Query(
            "SELECT /*+ REPARTITION(%d, id) */ id FROM range(0, 1000, 1, 4)".formatted(PARTITIONS),
            Map.of("spark.sql.adaptive.enabled", "false"));
    ShuffledRowRDD rows =
        (ShuffledRowRDD) query.run(driver, data -> data.queryExecution().executedPlan().execute());
    driver.context().sc().submitMapStage(rows.dependency()).get();
    return driver.keep(rows);
  }

  /**
   * Reads the shuffle by block id, and returns the sum.
   *
   * @param remoteOnly whether each task leaves out the blocks of its own executor
   */
  public static long read(ShuffledRowRDD rows, boolean remoteOnly) {
    ShuffleDependency<Object, InternalRow, InternalRow> dependency = rows.dependency();
    // The tasks ignore their input. It makes them depend on the shuffle, as Delta's do.
    return rows.toJavaRDD()
        .mapPartitionsWithIndex(
            (partition, unread) -> List.of(sum(dependency, partition, remoteOnly)).iterator(),
            false)
        .reduce(Long::sum);
  }

  private static long sum(
      ShuffleDependency<Object, InternalRow, InternalRow> dependency,
      int partition,
      boolean remoteOnly) {
    SparkEnv env = SparkEnv.get();
    TaskContext task = TaskContext.get();
    Iterator<Product2<Object, InternalRow>> rows =
        new BlockStoreShuffleReader<>(
                new BaseShuffleHandle<>(dependency.shuffleId(), dependency),
                env.mapOutputTracker()
                    .getMapSizesByExecutorId(dependency.shuffleId(), partition)
                    .filter(at -> !(remoteOnly && at._1().executorId().equals(env.executorId()))),
                task,
                task.taskMetrics().createTempShuffleReadMetrics(),
                env.serializerManager(),
                env.blockManager(),
                env.mapOutputTracker(),
                false)
            .read();
    long sum = 0;
    while (rows.hasNext()) {
      sum += rows.next()._2().getLong(0);
    }
    return sum;
  }
}
