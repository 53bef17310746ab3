package dev.faro.it;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.ByIdJob;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Job;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.shuffle.fallback.FallbackPolicy;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.spark.SparkContext;

/** A job can send its shuffles to the sort shuffle, even where {@code required} is set. */
class FallbackPolicyIT {
  private static final String ENABLED = "spark.shuffle.faro.enabled";
  private static final String READERS = "spark.shuffle.faro.blockIdReaders";
  private static final Pairs PAIRS = Pairs.random(2, 50, 2, 100).withJavaSerialization();

  /** Has shuffles in its main plan, under a broadcast and in a subquery. */
  private static final String SQL =
      """
      SELECT /*+ BROADCAST(b) */ a.k, count(*)
      FROM (SELECT id % 10 k FROM range(0, 1000, 1, 2)) a
      JOIN (SELECT id % 7 k, count(*) n FROM range(0, 1000, 1, 2) GROUP BY 1) b ON a.k = b.k
      WHERE a.k < (SELECT max(id) FROM range(0, 6, 1, 2))
      GROUP BY a.k
      """;

  /** The driver decides, so the quick suite does without separate executors. */
  private static Setup setup() {
    Setup setup = Suite.isLong() ? Setup.cluster("policy") : Setup.local("policy");
    return setup.required().set("spark.sql.shuffle.partitions", "2");
  }

  @OnSpark
  void aSqlSetSwitchesFaroOffAndOnAgain(Spark spark) {
    Application application = spark.with(setup());

    application.call(driver -> driver.session().sql("SET " + ENABLED + "=false").isEmpty());
    try {
      assertAllOnSortShuffle(application, FallbackPolicyIT::runQueries, 6);
      assertAllOnSortShuffle(application, FallbackPolicyIT::runRdd, 1);
    } finally {
      application.call(driver -> driver.session().sql("RESET " + ENABLED).isEmpty());
    }

    application.run(FallbackPolicyIT::runQueries).assertOnFaro();
    assertThat(application.logs().warnings(Logs.DRIVER))
        .filteredOn(line -> line.contains(ENABLED + " is false"))
        .hasSize(1);
  }

  @OnSpark(quick = Spark.V3_5)
  void aLocalPropertySwitchesFaroOffForItsThread(Spark spark) {
    Application application = spark.with(setup());

    assertAllOnSortShuffle(application, with(ENABLED, "false", FallbackPolicyIT::runQueries), 6);
    assertAllOnSortShuffle(application, with(ENABLED, "false", FallbackPolicyIT::runRdd), 1);
    PAIRS.check(application).assertOnFaro();
  }

  @OnSpark(quick = {})
  void aJobCanSwitchFaroOnInAnApplicationThatStartedWithout(Spark spark) {
    Application application = spark.with(Setup.local("disabled").required().set(ENABLED, "false"));

    assertAllOnSortShuffle(application, FallbackPolicyIT::runQueries, 6);
    application.run(with(ENABLED, "true", FallbackPolicyIT::runRdd)).assertOnFaro();
    application.call(driver -> driver.session().sql("SET " + ENABLED + "=true").isEmpty());
    application.run(FallbackPolicyIT::runQueries).assertOnFaro();
  }

  @OnSpark(quick = Spark.V3_5)
  void aBadValueFailsTheNextShuffle(Spark spark) {
    Query query = new Query(SQL, Map.of(ENABLED, "off"));

    assertThatThrownBy(() -> spark.with(setup()).call(query))
        .hasMessageContainingAll(ENABLED + "=off", "true or false");
  }

  @OnSpark(quick = Spark.V3_5)
  void aListedReaderGetsTheSortShuffleAndOthersStayOnFaro(Spark spark) {
    Application application = spark.with(setup());

    Run<Long> byId =
        application.run(
            with(READERS, "ByIdJob", driver -> ByIdJob.read(ByIdJob.write(driver), false)));

    assertThat(byId.value()).isEqualTo(ByIdJob.SUM);
    byId.assertOnSortShuffle();
    application.run(with(READERS, "ByIdJob", FallbackPolicyIT::runRdd)).assertOnFaro();
  }

  @OnSpark
  void askingForTheCauseCountsNothing(Spark spark) {
    Job<String> ask = driver -> FallbackPolicy.currentCause().orElse("none");

    Run<List<String>> run =
        spark
            .with(setup())
            .run(driver -> List.of(ask.run(driver), with(ENABLED, "false", ask).run(driver)));

    assertThat(run.value()).containsExactly("none", ENABLED + " is false");
    run.assertCounter("fallback.shuffles").isZero();
  }

  /** Runs a job with a local property set. */
  static <T> Job<T> with(String key, String value, Job<T> job) {
    return driver -> {
      driver.context().setLocalProperty(key, value);
      try {
        return job.run(driver);
      } finally {
        driver.context().setLocalProperty(key, null);
      }
    };
  }

  private static void assertAllOnSortShuffle(Application application, Job<?> job, int shuffles) {
    Run<Integer> run =
        application.run(
            driver -> {
              SparkContext context = driver.context().sc();
              int before = context.newShuffleId();
              job.run(driver);
              return context.newShuffleId() - before - 1;
            });

    assertThat(run.value()).as("shuffles registered").isEqualTo(shuffles);
    run.assertCounter("fallback.shuffles").isEqualTo(shuffles);
    run.assertCounter("write.bytes.host").isZero();
  }

  /** Spark registers the shuffles on different threads with adaptive execution and without. */
  private static Void runQueries(Driver driver) throws Exception {
    for (String adaptive : List.of("true", "false")) {
      Map<Long, Long> counts =
          new Query(SQL, Map.of("spark.sql.adaptive.enabled", adaptive))
              .run(driver, data -> data.collectAsList()).stream()
                  .collect(toMap(row -> row.getLong(0), row -> row.getLong(1)));
      assertThat(counts)
          .isEqualTo(LongStream.range(0, 5).boxed().collect(toMap(k -> k, k -> 100L)));
    }
    return null;
  }

  private static Void runRdd(Driver driver) {
    assertThat(Pairs.digest(PAIRS.shuffle(driver))).isEqualTo(PAIRS.expected());
    return null;
  }
}
