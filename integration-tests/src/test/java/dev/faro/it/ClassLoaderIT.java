package dev.faro.it;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.sum;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.ClassLoaders;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.shuffle.FaroShuffleManager;
import java.io.Serializable;
import java.util.Collection;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;

/** Wherever copies of the jar are, answers are right and blocks travel by UCX. */
class ClassLoaderIT {
  private static final Pairs PAIRS = Pairs.mebibytes(2, 4);

  /** What user code in a task sees of Faro. */
  private record View(boolean isSecondCopy, long bytesRead) implements Serializable {}

  @OnSpark(quick = Spark.V3_5)
  void executorUserClassPathFirst(Spark spark) {
    check(spark, ClassLoaders.EXECUTOR_USER_FIRST, true);
  }

  @OnSpark(quick = {})
  void shadedWithUserClassPathFirst(Spark spark) {
    check(spark, ClassLoaders.SHADED_USER_FIRST, true);
  }

  @OnSpark(quick = {})
  void driverUserClassPathFirst(Spark spark) {
    check(spark, ClassLoaders.DRIVER_USER_FIRST, false);
  }

  @OnSpark(quick = {})
  void jarsAndExtraClassPath(Spark spark) {
    check(spark, ClassLoaders.JARS_AND_CLASS_PATH, false);
  }

  @OnSpark(quick = {})
  void shaded(Spark spark) {
    check(spark, ClassLoaders.SHADED, false);
  }

  @OnSpark(quick = {})
  void sparksTransportWorksBesideTheUsersOwnNetty(Spark spark) {
    ClassLoaders.SHADED_USER_FIRST.run(
        spark,
        Setup.cluster("own-netty").withoutUcx(),
        application -> PAIRS.checkOnEachExecutor(application).assertFetchedBySparkTransport());
  }

  private static void check(Spark spark, ClassLoaders loaders, boolean secondCopy) {
    loaders.run(
        spark,
        Setup.cluster("loaders").required(),
        application -> {
          application.call(driver -> driver.onEachExecutor(() -> true));
          Run<Long> rows =
              application.run(driver -> repartitioned(driver).agg(sum("id")).first().getLong(0));
          assertThat(rows.value()).isEqualTo(499_500);
          rows.assertOnFaro();
          PAIRS.checkOnEachExecutor(application).assertFetchedByGet();
          checkIsolatedSession(application, secondCopy);
        });
  }

  private static void checkIsolatedSession(Application application, boolean secondCopy) {
    Run<Map<String, View>> run =
        application.run(
            ClassLoaders.inIsolatedSession(
                driver -> {
                  assertThat(Digest.of(repartitioned(driver)))
                      .isEqualTo(Digest.of(driver.session().range(1000)));
                  assertThat(Pairs.digest(PAIRS.withJavaSerialization().shuffle(driver)))
                      .isEqualTo(PAIRS.expected());
                  return driver.onEachExecutor(ClassLoaderIT::view);
                }));

    run.assertFetchedByGet();
    Collection<View> views = run.value().values();
    assertThat(views).hasSize(2).allMatch(view -> view.bytesRead() > 0);
    if (secondCopy) {
      assertThat(views).allMatch(View::isSecondCopy);
    }
  }

  private static Dataset<Long> repartitioned(Driver driver) {
    return driver.session().range(1000).repartition(4, col("id"));
  }

  private static View view() {
    Map<String, Long> counters = FaroShuffleManager.counters();
    return new View(
        SparkEnv.get().shuffleManager().getClass() != FaroShuffleManager.class,
        counters.get("read.bytes.ucx") + counters.get("read.bytes.spark"));
  }
}
