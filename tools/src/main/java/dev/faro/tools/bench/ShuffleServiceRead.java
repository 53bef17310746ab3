package dev.faro.tools.bench;

import dev.faro.tools.cluster.ShuffleService;
import java.io.IOException;
import java.util.Map;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/**
 * A shuffle that is read from the shuffle service, as it is once its executors have left. Replacing
 * the executors would add the start of JVMs to the time, so the workload only removes Faro's
 * address from each map status.
 */
record ShuffleServiceRead(BytePairs pairs) implements Workload {
  @Override
  public String name() {
    return pairs.name();
  }

  @Override
  public Map<String, String> settings() {
    return Map.of(ShuffleService.ENABLED, "true", "spark.shuffle.readHostLocalDisk", "false");
  }

  @Override
  public String run(SparkSession spark) throws IOException {
    JavaPairRDD<Long, byte[]> shuffled = pairs.shuffle(spark);
    ShuffleDependency<?, ?, ?> dependency;
    try {
      // Reflection is needed because the return type differs between Scala 2.12 and 2.13.
      Object all = RDD.class.getMethod("dependencies").invoke(shuffled.rdd());
      dependency =
          (ShuffleDependency<?, ?, ?>) ((scala.collection.Iterable<?>) all).iterator().next();
      spark.sparkContext().submitMapStage(dependency).get();
    } catch (Exception e) {
      throw new IOException("the maps failed", e);
    }
    var tracker = (MapOutputTrackerMaster) spark.sparkContext().env().mapOutputTracker();
    for (MapStatus map :
        tracker.shuffleStatuses().get(dependency.shuffleId()).get().mapStatuses()) {
      BlockManagerId at = map.location();
      tracker.updateMapOutput(
          dependency.shuffleId(),
          map.mapId(),
          BlockManagerId.apply(at.executorId(), at.host(), at.port(), Option.empty()));
    }
    return pairs.read(shuffled);
  }

  @Override
  public String expected(SparkSession spark) {
    return pairs.expected(spark);
  }

  @Override
  public long records() {
    return pairs.records();
  }

  @Override
  public long bytes() {
    return pairs.bytes();
  }
}
