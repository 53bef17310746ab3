package dev.faro.it;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;

/** Spark's settings work at the ends of the ranges that Spark accepts. */
class SparkSettingsIT {
  private static final Pairs PAIRS = Pairs.mebibytes(2, 3).withJavaSerialization();

  @OnSpark(quick = Spark.V3_5)
  void inLocalMode(Spark spark) {
    PAIRS.check(spark.with(extreme(Setup.local("extreme")))).assertOnFaro();
  }

  @OnSpark(quick = {})
  void byUcxFromDisk(Spark spark) {
    Setup setup = extreme(Setup.cluster("extreme-ucx")).required().faro("host.size", "0");

    Run<?> run = PAIRS.checkOnEachExecutor(spark.with(setup));

    run.assertFetchedByGet();
    run.assertCounter("write.bytes.disk").isPositive();
  }

  @OnSpark(quick = {})
  void bySparksTransport(Spark spark) {
    Application application = spark.with(extreme(Setup.cluster("extreme-netty")).withoutUcx());

    PAIRS.checkOnEachExecutor(application).assertFetchedBySparkTransport();
  }

  private static Setup extreme(Setup setup) {
    return setup
        .set("spark.shuffle.io.maxRetries", "2147483647")
        .set("spark.shuffle.io.connectionTimeout", "0")
        .set("spark.shuffle.io.connectionCreationTimeout", "120s")
        .set("spark.network.timeout", "2000000s")
        .set("spark.shuffle.sort.bypassMergeThreshold", "2147483647")
        .set("spark.io.compression.codec", "zstd")
        .set("spark.io.compression.zstd.level", "-2147483648");
  }
}
