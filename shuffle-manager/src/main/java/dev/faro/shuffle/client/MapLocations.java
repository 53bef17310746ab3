package dev.faro.shuffle.client;

import dev.faro.shuffle.compat.Cluster;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.storage.BlockManagerId;

/**
 * One reader's blocks, as half-open ranges, and where Spark's tracker says that they are.
 *
 * @param partitions how many the shuffle has in all
 */
public record MapLocations(
    int shuffleId, int partitions, int startMap, int endMap, int startPartition, int endPartition)
    implements Failover.Tracker {
  /** See {@link RemoteExecutor#RemoteExecutor}. */
  List<RemoteExecutor> owners(boolean ranges, long maxBlockGuess) {
    var listed =
        SparkEnv.get()
            .mapOutputTracker()
            .getMapSizesByExecutorId(shuffleId, startMap, endMap, startPartition, endPartition);
    List<RemoteExecutor> owners = new ArrayList<>();
    while (listed.hasNext()) {
      var owner = listed.next();
      owners.add(new RemoteExecutor(owner._1(), owner._2().iterator(), ranges, maxBlockGuess));
    }
    return owners;
  }

  @Override
  public Map<Long, BlockManagerId> locations() {
    Map<Long, BlockManagerId> locations = new HashMap<>();
    for (RemoteExecutor owner : owners(true, 0)) {
      owner.unasked.forEach(map -> locations.put(map.slice().mapId(), owner.location));
    }
    return locations;
  }

  @Override
  public void forget() {
    Cluster.forgetLocations(shuffleId);
  }
}
