package dev.faro.tools.bench;

import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.BlockManagerId;

/**
 * A shuffle of one block from one executor to another. Left alone, Spark would run the reducer
 * where the block is.
 *
 * @param block has one map and one reducer
 */
record RemoteBlock(RandomBlocks block, Map<String, String> settings) implements Workload {
  @Override
  public String name() {
    return block.name();
  }

  @Override
  public String run(SparkSession spark) {
    List<BlockManagerId> executors = TaskPlacement.executors();
    JavaRDD<Integer> input = TaskPlacement.inOneTaskOn(executors.get(0), block.mapIndexes(spark));
    return RandomBlocks.sum(
        TaskPlacement.inOneTaskOn(executors.get(1), block.shuffleAndHash(input)));
  }

  @Override
  public String expected(SparkSession spark) {
    return block.expected(spark);
  }

  @Override
  public long records() {
    return block.records();
  }

  @Override
  public long bytes() {
    return block.bytes();
  }
}
