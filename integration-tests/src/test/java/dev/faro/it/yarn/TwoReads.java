package dev.faro.it.yarn;

import dev.faro.it.harness.Await;
import dev.faro.it.harness.Counters;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Elastic;
import dev.faro.it.harness.Job;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.shuffle.FaroShuffleManager;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;

/**
 * One shuffle under dynamic allocation, read twice. Each run has the counters of the executors that
 * read, since their start.
 *
 * @param whileOwnersLive the maps, and a read by the two executors that ran them
 * @param afterRelease a read by new executors, once Spark has released those two
 */
record TwoReads(Run<Digest> whileOwnersLive, Run<Digest> afterRelease) implements Serializable {
  /** The lines of {@code spark-defaults.conf} that the job needs. */
  static final String SETTINGS =
      """
      spark.dynamicAllocation.initialExecutors 2
      spark.dynamicAllocation.maxExecutors 2
      spark.dynamicAllocation.executorIdleTimeout 3s
      spark.locality.wait 0
      """;

  /** One reducer's result, and its executor's counters at its end. */
  private record Part(Digest digest, String executor, Map<String, Long> counters)
      implements Serializable {}

  static Job<TwoReads> of(Pairs pairs) {
    return driver -> {
      // Otherwise the harness collects counters in a barrier stage, which dynamic allocation
      // forbids.
      driver.expectExecutors(0);
      List<JavaRDD<String>> cached = cacheOnTwoExecutors(driver);
      JavaPairRDD<Integer, byte[]> shuffled = pairs.shuffle(driver);
      Run<Digest> first = read(driver, shuffled);

      cached.forEach(rdd -> rdd.unpersist(true));
      Await.until(
          "Spark has released all executors",
          Elastic.PATIENCE,
          driver::liveExecutors,
          Set::isEmpty);
      return new TwoReads(first, read(driver, shuffled));
    };
  }

  /** Spark keeps an idle executor that has cached blocks, so both stay until those are dropped. */
  private static List<JavaRDD<String>> cacheOnTwoExecutors(Driver driver) {
    int tasks = 2 * driver.context().getConf().getInt("spark.executor.cores", 1);
    List<JavaRDD<String>> cached = new ArrayList<>();
    Set<String> holders = new HashSet<>();
    Await.until(
        "two executors have cached blocks",
        Elastic.PATIENCE,
        () -> {
          JavaRDD<String> ids =
              driver
                  .context()
                  .parallelize(Collections.nCopies(tasks, 0), tasks)
                  .map(
                      any -> {
                        // Long enough a backlog for Spark to keep asking for the second executor.
                        Thread.sleep(1500);
                        return SparkEnv.get().executorId();
                      })
                  .cache();
          cached.add(ids);
          holders.addAll(ids.collect());
          return holders;
        },
        ids -> ids.size() == 2);
    return cached;
  }

  private static Run<Digest> read(Driver driver, JavaPairRDD<Integer, byte[]> shuffled)
      throws Exception {
    JavaRDD<Part> parts =
        Pairs.digests(shuffled)
            .map(
                digest ->
                    new Part(
                        digest,
                        SparkEnv.get().executorId(),
                        Map.copyOf(FaroShuffleManager.counters())));
    Run<List<Part>> run = driver.measure(same -> parts.collect());

    Map<String, Map<String, Long>> highest = new TreeMap<>(run.counters().byJvm());
    for (Part part : run.value()) {
      Map<String, Long> ofExecutor = highest.computeIfAbsent(part.executor, id -> new TreeMap<>());
      part.counters.forEach((name, value) -> ofExecutor.merge(name, value, Math::max));
    }
    Digest digest = Digest.sum(run.value().stream().map(Part::digest).toList());
    return new Run<>(digest, run.tasks(), new Counters(highest));
  }
}
