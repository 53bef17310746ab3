package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;

/** One block that is larger than the pool and the heap and, in the long suite, than 2 GiB. */
class LargeBlockIT {
  private static final int MIB = 1 << 20;

  @OnSpark(quick = {})
  void streamsItByGet(Spark spark) {
    stream(spark, Setup.cluster("large-block").required()).assertFetchedByGet();
  }

  @OnSpark(quick = {})
  void streamsItOverSparksTransport(Spark spark) {
    stream(spark, Setup.cluster("large-block-no-ucx").withoutUcx()).assertFetchedBySparkTransport();
  }

  private static Run<?> stream(Spark spark, Setup setup) {
    int blockMib = Suite.size(600, 2560);
    int heapMib = Suite.size(500, 1024);
    Application application =
        spark.with(
            setup
                .set("spark.executor.memory", heapMib + "m")
                .set("spark.shuffle.compress", "false"));

    Run<?> run = Pairs.random(1, blockMib, 1, MIB).checkOnEachExecutor(application);

    assertThat(run.tasks().remoteBytes()).isGreaterThanOrEqualTo((long) blockMib * MIB);
    run.assertCounter("write.bytes.disk").isPositive();
    run.assertCounter("pool.host.usedBytes").isLessThanOrEqualTo((long) heapMib / 2 * MIB);
    application.assertDropLeavesNothing();
    return run;
  }
}
