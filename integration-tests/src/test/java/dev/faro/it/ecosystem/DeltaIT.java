package dev.faro.it.ecosystem;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.tools.cluster.ShuffleService;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import org.apache.spark.sql.functions;

/** Delta Lake, whose optimized write fetches shuffle blocks itself. */
class DeltaIT {
  private static final String OPTIMIZED_WRITE = "optimized write";

  @OnEachSpark
  void writesWithOptimizeWrite(Spark spark) {
    assertOptimizedWrite(spark, delta("delta-write"));
  }

  @OnEachSpark
  void writesWithOptimizeWriteAndTheShuffleService(Spark spark) throws IOException {
    try (ShuffleService service = new ShuffleService()) {
      Setup setup = delta("delta-service");
      for (Map.Entry<String, String> setting : service.settings().entrySet()) {
        setup = setup.set(setting.getKey(), setting.getValue());
      }
      assertOptimizedWrite(spark, setup);
    }
  }

  @OnEachSpark
  void mergesAndOptimizes(Spark spark) {
    Map<String, Run<Outcome>> runs =
        new Comparison()
            .then("write", DeltaIT::write)
            .then(
                "MERGE",
                driver ->
                    sql(
                        driver,
                        """
                        MERGE INTO %s t USING (%s) u ON t.id = u.id
                        WHEN MATCHED AND u.id %% 5 = 0 THEN DELETE
                        WHEN MATCHED THEN UPDATE SET s = upper(u.s)
                        WHEN NOT MATCHED THEN INSERT *
                        """
                            .formatted(table(driver), Comparison.unevenRows(24_000, 40_000))))
            .then("OPTIMIZE", driver -> sql(driver, "OPTIMIZE " + table(driver)))
            .then(
                "OPTIMIZE ZORDER",
                driver -> sql(driver, "OPTIMIZE " + table(driver) + " ZORDER BY (id)"))
            .assertAlike(spark, delta("delta"));

    runs.values().forEach(Run::assertFetchedByGet);
  }

  /** Delta's own shuffle goes to the sort shuffle, and the one before it stays on Faro. */
  private static void assertOptimizedWrite(Spark spark, Setup setup) {
    Run<Outcome> run =
        new Comparison()
            .then(OPTIMIZED_WRITE, DeltaIT::optimizedWrite)
            .assertAlike(spark, setup)
            .get(OPTIMIZED_WRITE);

    // Without the optimization, each of six tasks would write a file for each of eight values.
    assertThat(run.value().files()).isBetween(8, 40);
    run.assertCounter("fallback.shuffles").isOne();
    run.assertCounter("write.bytes.host").isGreaterThan(32_000L * 384);
    run.counters().assertOnlyGets();
    assertThat(run.tasks().fetchFailures()).isEmpty();
  }

  private static Outcome optimizedWrite(Driver driver) throws Exception {
    return change(
        driver,
        () ->
            driver
                .session()
                .sql(Comparison.unevenRows(0, 32_000))
                .repartition(6, functions.col("id"))
                .sortWithinPartitions("id")
                // Delta would drop a shuffle that came directly before its own.
                .where("monotonically_increasing_id() >= 0")
                .write()
                .format("delta")
                .option("optimizeWrite", "true")
                .partitionBy("part")
                .save(folder(driver).getPath()));
  }

  /** A sort decides how many files there are. */
  private static Outcome write(Driver driver) throws Exception {
    return change(
        driver,
        () ->
            driver
                .session()
                .sql(Comparison.unevenRows(0, 32_000) + " ORDER BY part, id")
                .write()
                .format("delta")
                .save(folder(driver).getPath()));
  }

  private static Outcome sql(Driver driver, String command) throws Exception {
    return change(driver, () -> driver.session().sql(command).collectAsList());
  }

  private static Outcome change(Driver driver, Outcome.Operation operation) throws Exception {
    return Outcome.of(driver, folder(driver), "SELECT * FROM " + table(driver), operation);
  }

  private static String table(Driver driver) {
    return "delta.`" + folder(driver) + "`";
  }

  private static File folder(Driver driver) {
    return Comparison.folder(driver, "delta");
  }

  private static Setup delta(String name) {
    return Comparison.cluster(name)
        .set("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension")
        .set("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .set("spark.databricks.delta.snapshotPartitions", "2")
        .set("spark.databricks.delta.optimizeWrite.binSize", "1")
        // Without this, OPTIMIZE would coalesce its input and shuffle none of it.
        .set("spark.databricks.delta.optimize.repartition.enabled", "true")
        .set("spark.databricks.delta.optimize.maxFileSize", "4000000");
  }
}
