package dev.faro.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.FaroShuffleManager;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;
import scala.Tuple2;

/** Settings and steps for applications whose executors come and go. */
public final class Elastic {
  public static final Duration PATIENCE = Duration.ofMinutes(2);

  private Elastic() {}

  /** Turns on the migration of a decommissioned executor's output. */
  public static Setup migrating(Setup setup) {
    return setup
        .set("spark.decommission.enabled", "true")
        .set("spark.storage.decommission.enabled", "true")
        .set("spark.storage.decommission.shuffleBlocks.enabled", "true")
        .set("spark.storage.decommission.replicationReattemptInterval", "200ms");
  }

  /**
   * Adds a shuffle service's settings. They come as a map because executors load this class, and do
   * not have the tools jar that holds the service's class.
   */
  public static Setup served(Setup without, Map<String, String> service) {
    Setup setup = without;
    for (Map.Entry<String, String> setting : service.entrySet()) {
      setup = setup.set(setting.getKey(), setting.getValue());
    }
    return setup;
  }

  public static Setup dynamic(Setup setup) {
    return setup
        .withFaroInSight()
        .set("spark.dynamicAllocation.enabled", "true")
        .set("spark.dynamicAllocation.initialExecutors", "2")
        .set("spark.dynamicAllocation.executorIdleTimeout", "4s")
        .set("spark.executor.cores", "1");
  }

  /**
   * Measures a job under dynamic allocation, which forbids the barrier stage that {@link
   * Driver#measure} uses to reach every executor.
   */
  public static <T> Run<T> measureOnAnyExecutors(Driver driver, Job<T> job) throws Exception {
    driver.expectExecutors(0);
    Run<T> run = driver.measure(job);
    Map<String, Map<String, Long>> counters =
        driver
            .context()
            .parallelize(Collections.nCopies(8, 0), 8)
            .mapToPair(
                any ->
                    new Tuple2<>(
                        SparkEnv.get().executorId(), Map.copyOf(FaroShuffleManager.counters())))
            .collectAsMap();
    return new Run<>(run.value(), run.tasks(), new Counters(Map.copyOf(counters)));
  }

  public static void retireAMapExecutor(Driver driver, int executorsLeft) throws Exception {
    String retired = mapExecutors(driver).iterator().next();
    retire(driver, true, retired);
    driver.expectExecutors(executorsLeft);
    assertThat(mapExecutors(driver)).doesNotContain(retired);
  }

  public static void retire(Driver driver, boolean forGood, String... ids) {
    var why = new ExecutorDecommissionInfo("retired by a test", Option.empty());
    @SuppressWarnings("unchecked")
    Tuple2<String, ExecutorDecommissionInfo>[] all =
        Arrays.stream(ids).map(id -> new Tuple2<>(id, why)).toArray(Tuple2[]::new);
    try {
      // Reflection is needed because the return type differs between Scala 2.12 and 2.13.
      ExecutorAllocationClient.class
          .getMethod("decommissionExecutors", Tuple2[].class, boolean.class, boolean.class)
          .invoke(driver.context().sc().schedulerBackend(), all, forGood, false);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Cannot decommission", e);
    }
    Await.until(
        "they have left",
        PATIENCE,
        () -> driver.liveExecutors(),
        left -> Arrays.stream(ids).noneMatch(left::contains));
  }

  /** Returns the ids of the executors that hold map output, those of the newest shuffle first. */
  public static Set<String> mapExecutors(Driver driver) {
    return driver.shuffleIds().stream()
        .sorted(Comparator.reverseOrder())
        .flatMap(
            id -> Arrays.stream(driver.tracker().shuffleStatuses().get(id).get().mapStatuses()))
        .map(MapStatus::location)
        .map(BlockManagerId::executorId)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
