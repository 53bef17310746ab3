package dev.faro.it.ecosystem;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.window;

import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Spark;
import java.io.File;
import org.apache.spark.sql.streaming.Trigger;

/**
 * A stream that drops duplicates and sums windows, restarted from its checkpoint for each input.
 */
class StatefulStreamIT {
  private static final int ROUNDS = 3;
  private static final int NEW_EVENTS = 6000;

  @OnEachSpark
  void writesTheSameWindows(Spark spark) {
    Comparison comparison = new Comparison();
    for (int round = 0; round < ROUNDS; round++) {
      int first = round * NEW_EVENTS;
      comparison.then("stream from event " + first, driver -> resume(driver, first));
    }

    comparison
        .assertAlike(spark, Comparison.cluster("stream").set("spark.sql.shuffle.partitions", "4"))
        .values()
        .forEach(Run::assertFetchedByGet);
  }

  /** Each input's last 200 events come again in the next, where only the state can tell. */
  private static Outcome resume(Driver driver, int first) throws Exception {
    String input = Comparison.folder(driver, "events").getPath();
    File output = Comparison.folder(driver, "windows");
    driver
        .session()
        .range(first, first + NEW_EVENTS + 200L, 1, 4)
        .selectExpr("id", "timestamp_seconds(id / 10) time", "id % 50 key")
        .write()
        .mode("append")
        .parquet(input);
    // The writer's own option() has another signature in Spark 4.
    String checkpoints = Comparison.folder(driver, "checkpoints").getPath();
    driver.session().conf().set("spark.sql.streaming.checkpointLocation", checkpoints);
    return Outcome.of(
        driver,
        output,
        "SELECT * FROM parquet.`" + output + "`",
        () ->
            driver
                .session()
                .readStream()
                .schema("id bigint, time timestamp, key bigint")
                .parquet(input)
                .withWatermark("time", "1 minute")
                .dropDuplicates("id", "time")
                .groupBy(window(col("time"), "1 minute"), col("key"))
                .agg(count("id").as("events"), sum("id").as("total"))
                .writeStream()
                .format("parquet")
                .queryName("windows")
                .trigger(Trigger.AvailableNow())
                .start(output.getPath())
                .awaitTermination());
  }
}
