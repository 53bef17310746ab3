package dev.faro.it.ecosystem;

import static org.apache.commons.lang3.reflect.MethodUtils.invokeMethod;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.io.File;
import java.io.Serializable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** MLlib's ALS: many RDD shuffles, with its own partitioner and Java serialization. */
class AlsIT {
  private static final int USERS = 500;
  private static final int RANK = 4;

  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Model(Outcome outcome, float[] userFactors) implements Serializable {}

  @OnEachSpark
  void learnsTheSameFactors(Spark spark) {
    Setup setup = Comparison.cluster("als");

    Model stock = spark.with(Comparison.onSortShuffle(setup)).runLong(AlsIT::train).value();
    Run<Model> faro = spark.with(setup).runLong(AlsIT::train);

    faro.value().outcome.assertLike(stock.outcome, "ALS");
    // No shuffle fixes the order of blocks, and so the order of floating-point sums.
    assertThat(faro.value().userFactors)
        .hasSize(USERS * RANK)
        .containsExactly(stock.userFactors, within(1e-4f));
    faro.assertFetchedByGet();
  }

  private static Model train(Driver driver) throws Exception {
    Dataset<Row> ratings =
        driver
            .session()
            .sql(
                """
                SELECT user, item, float(1 + (user %% 7 * (item %% 5)) %% 5) rating FROM (
                  SELECT int(id %% %d) user, int(pmod(hash(id), 300)) item
                  FROM range(0, 20000, 1, 4))
                """
                    .formatted(USERS));
    Object als =
        Class.forName("org.apache.spark.ml.recommendation.ALS").getConstructor().newInstance();
    invokeMethod(als, "setRank", RANK);
    invokeMethod(als, "setMaxIter", 4);
    invokeMethod(als, "setNumBlocks", 4);
    invokeMethod(als, "setSeed", 1L);
    File saved = Comparison.folder(driver, "als");
    String users = "parquet.`" + saved + "/userFactors`";

    Outcome outcome =
        Outcome.of(
            driver,
            saved,
            "SELECT id FROM " + users,
            () -> invokeMethod(invokeMethod(als, "fit", ratings), "save", saved.getPath()));

    float[] factors = new float[USERS * RANK];
    for (Row row :
        driver.session().sql("SELECT id, posexplode(features) FROM " + users).collectAsList()) {
      factors[row.getInt(0) * RANK + row.getInt(1)] = row.getFloat(2);
    }
    return new Model(outcome, factors);
  }
}
