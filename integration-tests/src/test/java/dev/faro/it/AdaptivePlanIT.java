package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Job;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.it.harness.UnevenData;
import java.io.File;
import java.io.Serializable;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.assertj.core.api.SoftAssertions;

/** Adaptive execution plans as on the sort shuffle, though partitions compress very differently. */
class AdaptivePlanIT {
  private static final String PARTITIONS = "spark.sql.shuffle.partitions";
  private static final String ADVISORY_SIZE = "spark.sql.adaptive.advisoryPartitionSizeInBytes";
  private static final String PARALLELISM_FIRST =
      "spark.sql.adaptive.coalescePartitions.parallelismFirst";
  private static final String MIN_SIZE = "spark.sql.adaptive.coalescePartitions.minPartitionSize";
  private static final String SKEW_THRESHOLD =
      "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes";
  private static final String BROADCAST_THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";
  private static final String ADAPTIVE_BROADCAST_THRESHOLD =
      "spark.sql.adaptive.autoBroadcastJoinThreshold";
  private static final String CODEC = "spark.io.compression.codec";

  private static final String SPLIT_JOIN = "SortMergeJoin(skew=true)";
  private static final Pattern JOIN = Pattern.compile("\\w+Join(\\(skew=true\\))?");

  /**
   * What adaptive execution made of a query.
   *
   * @param tasks in the last stage
   * @param joins the operators of the final plan that join
   */
  private record Plan(Digest digest, int tasks, List<String> joins) implements Serializable {}

  private record Written(Digest digest, int files) implements Serializable {}

  @OnSpark(quick = Spark.V4_3)
  void aSortWhoseFirstPartitionsAreBlankRunsAsManyTasks(Spark spark) {
    Query query =
        new Query(
            "SELECT id %% 1000 k, if(id %% 1000 < 50, %s, %s) s FROM range(0, 128000, 1, 16) ORDER BY k"
                .formatted(UnevenData.BLANKS, UnevenData.HEX_DIGITS),
            Map.of(PARTITIONS, "32", ADVISORY_SIZE, "4m", PARALLELISM_FIRST, "false"));

    Plan stock = assertSamePlan(spark, query);

    assertThat(stock.tasks).isGreaterThan(10);
  }

  @OnSpark(quick = Spark.V4_3)
  void aSortOnAKeyThatIsSometimesNullWritesAsManyFiles(Spark spark) {
    Query query =
        new Query(
            """
            SELECT k, if(k IS NULL, %s, %s) s
            FROM (SELECT id, if(id %% 20 = 0, NULL, xxhash64(id)) k FROM range(0, 32000, 1, 8))
            ORDER BY k
            """
                .formatted(UnevenData.BLANKS, UnevenData.HEX_DIGITS),
            Map.of(ADVISORY_SIZE, "1m", PARALLELISM_FIRST, "false", PARTITIONS, "100"));
    Job<Written> job = driver -> write(driver, query);

    Run<Written> faro = spark.standard().run(job);
    Written stock = spark.stock().call(job);

    faro.assertFetchedByGet();
    assertThat(faro.value().digest).isEqualTo(stock.digest);
    assertThat(stock.files).isGreaterThan(5);
    assertThat(faro.value().files).isCloseTo(stock.files, withinPercentage(25));
  }

  @OnSpark(quick = Spark.V4_3)
  void aPartitionOfUsualLengthThatAloneDoesNotCompressIsSplit(Spark spark) {
    Query query = skewJoin("id % 200", UnevenData.HEX_DIGITS, UnevenData.BLANKS, "16k");

    assertThat(assertSamePlan(spark, query).joins).containsExactly(SPLIT_JOIN);
  }

  @OnSpark(quick = Spark.V4_3)
  void aLongPartitionThatCompressesToUsualSizeIsNotSplit(Spark spark) {
    Query query =
        skewJoin("if(id % 3 = 0, 7, id % 200)", UnevenData.BLANKS, UnevenData.HEX_DIGITS, "128k");

    assertThat(assertSamePlan(spark, query).joins).containsExactly("SortMergeJoin");
  }

  @OnSpark(quick = Spark.V4_3)
  void seededDataGetsTheSamePlansWithLz4(Spark spark) {
    assertSamePlans(spark.standard(), spark.stock(), 0, Suite.size(4, 40));
  }

  @OnSpark(quick = {})
  void seededDataGetsTheSamePlansWithZstd(Spark spark) {
    List<Query> queries = seededQueries(100, Suite.size(2, 24));
    // The two applications take turns in one driver.
    Application stock =
        spark.with(
            Setup.local("stock-zstd").set("spark.shuffle.manager", "sort").set(CODEC, "zstd"));
    List<Plan> expected = queries.stream().map(query -> stock.call(planOf(query))).toList();
    Application faro = spark.with(Setup.local("zstd").set(CODEC, "zstd"));

    assertPlans(faro, queries, expected);
  }

  private static void assertSamePlans(Application faro, Application stock, int first, int seeds) {
    List<Query> queries = seededQueries(first, seeds);
    assertPlans(faro, queries, queries.stream().map(query -> stock.call(planOf(query))).toList());
  }

  private static void assertPlans(Application faro, List<Query> queries, List<Plan> expected) {
    SoftAssertions softly = new SoftAssertions();
    for (int i = 0; i < queries.size(); i++) {
      Run<Plan> run = faro.run(planOf(queries.get(i)));
      run.assertOnFaro();
      compare(softly, queries.get(i), run.value(), expected.get(i));
    }
    softly.assertAll();
  }

  /** Returns the sort shuffle's plan. */
  private static Plan assertSamePlan(Spark spark, Query query) {
    Run<Plan> faro = spark.standard().run(planOf(query));
    Plan stock = spark.stock().call(planOf(query));
    faro.assertFetchedByGet();
    SoftAssertions.assertSoftly(softly -> compare(softly, query, faro.value(), stock));
    return stock;
  }

  private static void compare(SoftAssertions softly, Query query, Plan faro, Plan stock) {
    System.out.printf(
        "Stock ran %d tasks %s, and Faro %d %s%n",
        stock.tasks, stock.joins, faro.tasks, faro.joins);
    softly.assertThat(faro.digest).as("rows of %s", query).isEqualTo(stock.digest);
    softly.assertThat(faro.joins).as("joins of %s", query).isEqualTo(stock.joins);
    softly
        .assertThat(faro.tasks)
        .as("tasks of %s", query)
        .isCloseTo(stock.tasks, withinPercentage(25));
  }

  /** Joins rows whose key 7 has one kind of string, and whose other keys have another. */
  private static Query skewJoin(String key, String ofSeven, String ofOthers, String threshold) {
    return new Query(
        """
        SELECT * FROM (
          SELECT k, if(k = 7, %s, %s) s FROM (SELECT id, %s k FROM range(0, 24000, 1, 8))
        ) JOIN range(0, 200, 1, 2) ON k = id
        """
            .formatted(ofSeven, ofOthers, key),
        Map.of(
            PARTITIONS, "64",
            BROADCAST_THRESHOLD, "-1",
            PARALLELISM_FIRST, "false",
            MIN_SIZE, "1k",
            ADVISORY_SIZE, threshold,
            SKEW_THRESHOLD, threshold));
  }

  /** Each seed's data is sorted, rebalanced or joined, in about twenty tasks. */
  private static List<Query> seededQueries(int first, int seeds) {
    return IntStream.range(first, first + seeds)
        .mapToObj(
            seed -> {
              UnevenData data = UnevenData.of(seed, Suite.size(30_000, 150_000));
              String target = String.valueOf(data.roughCompressedBytes() / 20);
              Map<String, String> settings = new HashMap<>();
              settings.put(PARTITIONS, String.valueOf(data.partitions()));
              settings.put(ADVISORY_SIZE, target);
              settings.put(SKEW_THRESHOLD, target);
              settings.put(MIN_SIZE, "1k");
              settings.put(PARALLELISM_FIRST, "false");
              settings.put(BROADCAST_THRESHOLD, "-1");
              // The table of keys has 16 bytes a row, so it is broadcast under the larger limit.
              settings.put(ADAPTIVE_BROADCAST_THRESHOLD, seed % 16 == 7 ? "1m" : "1k");
              String select =
                  switch (seed % 4) {
                    case 0 -> "SELECT * FROM data ORDER BY k";
                    case 1 -> "SELECT /*+ REBALANCE(k) */ * FROM data";
                    default ->
                        "SELECT * FROM data JOIN range(0, %d, 1, 2) ON k = id"
                            .formatted(UnevenData.KEYS);
                  };
              return new Query("WITH data AS (%s) %s".formatted(data.sql(), select), settings);
            })
        .toList();
  }

  private static Job<Plan> planOf(Query query) {
    return driver ->
        query.run(
            driver,
            dataset -> {
              Digest digest = Digest.of(dataset);
              String plans = dataset.queryExecution().executedPlan().toString();
              String finalPlan = plans.substring(0, plans.indexOf("== Initial Plan =="));
              return new Plan(
                  digest,
                  dataset.queryExecution().toRdd().getNumPartitions(),
                  JOIN.matcher(finalPlan).results().map(MatchResult::group).toList());
            });
  }

  private static Written write(Driver driver, Query query) throws Exception {
    File folder = Files.createTempDirectory("sorted").toFile();
    return query.run(
        driver,
        dataset -> {
          dataset.write().mode("overwrite").parquet(folder.getPath());
          return new Written(
              Digest.of(driver.session().read().parquet(folder.getPath())),
              FileUtils.listFiles(folder, new String[] {"parquet"}, false).size());
        });
  }
}
