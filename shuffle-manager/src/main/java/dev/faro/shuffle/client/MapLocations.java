package dev.faro.shuffle.client;

import dev.faro.shuffle.compat.Cluster;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockManagerId;

/**
 * One reader's blocks, as half-open ranges of maps and partitions, and where Spark's map output
 * tracker says that they are.
 *
 * @param partitions how many the shuffle has in all
 */
public record MapLocations(
    int shuffleId, int partitions, int startMap, int endMap, int startPartition, int endPartition)
    implements Failover.Tracker {
  /** Returns the blocks by executor. See {@link RangeQueue#addBlocks}. */
  List<RangeQueue> list(boolean mergesBlocks, long maxBlockEstimate) {
    var listed =
        SparkEnv.get()
            .mapOutputTracker()
            .getMapSizesByExecutorId(shuffleId, startMap, endMap, startPartition, endPartition);
    List<RangeQueue> queues = new ArrayList<>();
    while (listed.hasNext()) {
      var blocks = listed.next();
      RangeQueue queue = new RangeQueue(RemoteExecutor.at(blocks._1()));
      queue.addBlocks(blocks._2().iterator(), mergesBlocks, maxBlockEstimate);
      queues.add(queue);
    }
    return queues;
  }

  @Override
  public Map<Long, BlockManagerId> locations() {
    Map<Long, BlockManagerId> locations = new HashMap<>();
    for (RangeQueue queue : list(true, 0)) {
      queue.ranges.forEach(map -> locations.put(map.range().mapId(), queue.executor.location()));
    }
    return locations;
  }

  @Override
  public void forget() {
    Cluster.forgetLocations(shuffleId);
  }
}
