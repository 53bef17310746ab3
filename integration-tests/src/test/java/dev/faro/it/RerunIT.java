package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaPairRDD;

/** Maps run a second time, and every record still arrives once. */
class RerunIT {
  // The old protocol names a map by its partition, so a rerun repeats the id.
  @OnSpark(quick = {})
  void acceptsARepeatedMapIdUnderTheOldFetchProtocol(Spark spark) {
    Application application =
        spark.with(
            Setup.cluster("old-protocol")
                .required()
                .set("spark.shuffle.useOldFetchProtocol", "true"));
    Pairs pairs = Pairs.random(8, 500, 5, 1024);

    Run<List<Digest>> run =
        application.run(
            driver -> {
              JavaPairRDD<Integer, byte[]> shuffled = pairs.shuffle(driver);
              List<Digest> rounds = new ArrayList<>();
              // In three rounds on two executors, every map runs twice on one of them.
              for (int round = 0; round < 3; round++) {
                rounds.add(Pairs.digest(shuffled));
                driver.shuffleIds().forEach(driver.tracker()::unregisterAllMapAndMergeOutput);
              }
              return rounds;
            });

    assertThat(run.value()).containsOnly(pairs.expected());
    assertThat(run.tasks().recordsWritten()).isEqualTo(3 * pairs.expected().rows());
    run.assertFetchedByGet();
    application.assertDropLeavesNothing();
  }
}
