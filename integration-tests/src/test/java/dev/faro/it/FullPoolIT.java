package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;

/** More output than the pool holds, from one shuffle or from many that nobody frees. */
class FullPoolIT {
  private record History(Digest unshuffled, List<Run<Digest>> queries, Run<Digest> firstAgain)
      implements Serializable {}

  @OnSpark(quick = Spark.V3_5)
  void oldOutputIsSpilledForNewAndStaysReadable(Spark spark) {
    int poolMib = Suite.size(32, 256);
    int queries = Suite.size(12, 40);
    int queryMib = Suite.size(12, 64);
    Application application = withPool(spark, poolMib);

    History history = application.run(driver -> runQueries(driver, queries, queryMib)).value();

    for (Run<Digest> query : history.queries()) {
      assertThat(query.value()).isEqualTo(history.unshuffled());
      query.assertFetchedByGet();
    }
    List<Run<Digest>> late = history.queries().subList(queries * 3 / 4, queries);
    assertThat(total(late, "evict.bytes")).isPositive();
    assertThat(total(late, "write.bytes.host")).isGreaterThan(total(late, "write.bytes.disk"));
    assertThat(history.firstAgain().value()).isEqualTo(history.unshuffled());
    assertThat(history.firstAgain().tasks().recordsWritten()).as("records rewritten").isZero();
    assertWithinCap(application, poolMib);
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V3_5)
  void overflowsToDiskAndLeavesNothingOnceDropped(Spark spark) {
    int poolMib = Suite.size(32, 64);
    Application application = withPool(spark, poolMib);

    Run<?> run = Pairs.mebibytes(Suite.size(192, 512), 8).check(application);

    run.assertFetchedByGet();
    run.assertReadWhatWasWritten();
    run.assertCounter("write.bytes.host").isPositive();
    run.assertCounter("disk.usedBytes").isPositive();
    assertThat(application.blockFiles()).isNotEmpty();
    assertWithinCap(application, poolMib);
    application.assertDropLeavesNothing();
  }

  private static History runQueries(Driver driver, int queries, int queryMib) throws Exception {
    // A row takes about 64 bytes, and does not compress.
    Dataset<?> rows =
        driver
            .session()
            .range(0, queryMib * 16_384L, 1, 4)
            .selectExpr("id", "unhex(sha2(string(id), 384))");
    // While its Dataset is reachable, Spark cannot free a shuffle.
    List<Dataset<?>> held = new ArrayList<>();
    List<Run<Digest>> runs = new ArrayList<>();
    for (int i = 0; i < queries; i++) {
      Dataset<?> query = rows.repartition(4, rows.col("id"));
      held.add(query);
      runs.add(driver.measure(same -> Digest.of(query)));
    }
    return new History(Digest.of(rows), runs, driver.measure(same -> Digest.of(held.get(0))));
  }

  private static Application withPool(Spark spark, int mib) {
    return spark.with(Setup.cluster("pool-" + mib + "m").required().faro("host.size", mib + "m"));
  }

  private static long total(List<Run<Digest>> runs, String counter) {
    return runs.stream().mapToLong(run -> run.counters().get(counter)).sum();
  }

  private static void assertWithinCap(Application application, long poolMib) {
    for (String executor : Application.EXECUTORS) {
      assertThat(application.call(Driver::counters).of(executor).get("pool.host.usedBytes"))
          .isLessThanOrEqualTo(poolMib << 20);
    }
  }
}
