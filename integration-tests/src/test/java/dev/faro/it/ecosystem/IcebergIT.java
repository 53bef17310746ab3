package dev.faro.it.ecosystem;

import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Apache Iceberg, which leaves the sizes of its files to adaptive execution. */
class IcebergIT {
  private static final String TABLE = "lake.db.events";

  @OnEachSpark
  void writesSortedMergesAndRewrites(Spark spark) {
    Setup setup =
        Comparison.cluster("iceberg")
            .set(
                "spark.sql.extensions",
                "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
            .set("spark.sql.catalog.lake", "org.apache.iceberg.spark.SparkCatalog")
            .set("spark.sql.catalog.lake.type", "hadoop")
            .set("spark.sql.iceberg.advisory-partition-size", "1000000");

    Map<String, Run<Outcome>> runs =
        new Comparison()
            .then("sorted write", IcebergIT::sortedWrite)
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
                            .formatted(TABLE, Comparison.unevenRows(24_000, 40_000))))
            .then(
                "rewrite",
                driver ->
                    sql(
                        driver,
                        """
                        CALL lake.system.rewrite_data_files(
                          table => 'db.events', strategy => 'sort', sort_order => 'id',
                          options => map('rewrite-all', 'true', 'target-file-size-bytes', '1000000'))
                        """))
            .assertAlike(spark, setup);

    runs.values().forEach(Run::assertFetchedByGet);
  }

  private static Outcome sortedWrite(Driver driver) throws Exception {
    SparkSession session = driver.session();
    session
        .conf()
        .set("spark.sql.catalog.lake.warehouse", Comparison.folder(driver, "iceberg").getPath());
    session.sql("CREATE TABLE " + TABLE + " (id bigint, part int, s string) USING iceberg");
    session.sql("ALTER TABLE " + TABLE + " WRITE ORDERED BY part, id");
    return sql(driver, "INSERT INTO " + TABLE + " " + Comparison.unevenRows(0, 32_000));
  }

  private static Outcome sql(Driver driver, String command) throws Exception {
    return Outcome.of(
        driver,
        Comparison.folder(driver, "iceberg"),
        "SELECT * FROM " + TABLE,
        () -> driver.session().sql(command).collectAsList());
  }
}
