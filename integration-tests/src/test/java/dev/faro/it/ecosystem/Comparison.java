package dev.faro.it.ecosystem;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Job;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.UnevenData;
import java.io.File;
import java.util.LinkedHashMap;
import java.util.Map;

/** Operations that run in order, first in an application on the sort shuffle and then on Faro. */
final class Comparison {
  private final Map<String, Job<Outcome>> operations = new LinkedHashMap<>();

  /** Two executor JVMs, and limits under which a few megabytes make a dozen tasks. */
  static Setup cluster(String name) {
    return Setup.cluster(name)
        .required()
        .set("spark.sql.shuffle.partitions", "64")
        .set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1m")
        .set("spark.sql.adaptive.coalescePartitions.minPartitionSize", "64k")
        .set("spark.sql.adaptive.coalescePartitions.parallelismFirst", "false")
        .set("spark.sql.autoBroadcastJoinThreshold", "-1");
  }

  static Setup onSortShuffle(Setup setup) {
    return new Setup(setup.name() + "-stock", setup.executors(), setup.settings())
        .set("spark.shuffle.manager", "sort");
  }

  /** Selects rows with these ids. The string is blank in the first of eight values of part. */
  static String unevenRows(int from, int to) {
    return "SELECT id, int(id %% 8) part, if(id %% 8 = 0, %s, %s) s FROM range(%d, %d, 1, 4)"
        .formatted(UnevenData.BLANKS, UnevenData.HEX_DIGITS, from, to);
  }

  /** In the driver, returns a folder of this application's own, which goes with its driver. */
  static File folder(Driver driver, String name) {
    return new File("scratch/" + driver.context().sc().applicationId(), name).getAbsoluteFile();
  }

  Comparison then(String name, Job<Outcome> operation) {
    operations.put(name, operation);
    return this;
  }

  /** Fails unless each outcome is like the sort shuffle's, and returns Faro's runs by name. */
  Map<String, Run<Outcome>> assertAlike(Spark spark, Setup setup) {
    Map<String, Run<Outcome>> stock = runAll(spark.with(onSortShuffle(setup)));
    Map<String, Run<Outcome>> faro = runAll(spark.with(setup));
    faro.forEach((name, run) -> run.value().assertLike(stock.get(name).value(), name));
    return faro;
  }

  private Map<String, Run<Outcome>> runAll(Application application) {
    Map<String, Run<Outcome>> runs = new LinkedHashMap<>();
    operations.forEach((name, operation) -> runs.put(name, application.runLong(operation)));
    return runs;
  }
}
