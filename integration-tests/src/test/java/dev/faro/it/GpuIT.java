package dev.faro.it;

import static dev.faro.it.harness.Application.EXECUTORS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.util.List;

/** With a device pool and no host pool, map output lies in the memory of one shared GPU. */
class GpuIT {
  private static final int POOL_MIB = 128;

  @OnSpark
  void getsOutputFromTheOtherExecutorsDeviceMemory(Spark spark) {
    Application application = onDevice(spark);
    Pairs large = Pairs.mebibytes(64, 4);

    for (Pairs pairs : List.of(large, large.withJavaSerialization(), Pairs.random(4, 50, 50, 10))) {
      Run<?> run = pairs.check(application);

      assertOnDeviceAlone(run);
      run.assertReadWhatWasWritten();
      run.assertCounter("pool.device.usedBytes").isPositive();
      application.assertDropLeavesNothing();
    }
    EXECUTORS.forEach(executor -> assertThat(application.logs().warnings(executor)).isEmpty());
  }

  @OnSpark
  void shufflesSqlRowsThroughDeviceMemory(Spark spark) {
    Application application = onDevice(spark);
    String rows = "id, sha2(string(id), 256) FROM range(0, 200000, 1, 4)";

    Run<Query.Result> run = application.run(new Query("SELECT /*+ REPARTITION(7, id) */ " + rows));

    assertThat(run.value().digest())
        .isEqualTo(application.call(new Query("SELECT " + rows)).digest());
    assertOnDeviceAlone(run);
  }

  @OnSpark
  void overflowsFromTheDeviceToDisk(Spark spark) {
    Application application = onDevice(spark);

    Run<?> run = Pairs.mebibytes(3 * POOL_MIB, 8).check(application);

    run.assertFetchedByGet();
    run.assertCounter("write.bytes.device").isPositive();
    run.assertCounter("disk.usedBytes").isPositive();
    run.assertCounter("pool.device.usedBytes").isLessThanOrEqualTo((2L * POOL_MIB) << 20);
    application.assertDropLeavesNothing();
  }

  private static Application onDevice(Spark spark) {
    assumeTrue(Machine.hasGpu(), "this machine has no NVIDIA GPU");
    Machine.assumeUcx();
    return spark.with(
        Setup.cluster("device")
            .required()
            .faro("device.size", POOL_MIB + "m")
            .faro("host.size", "0"));
  }

  private static void assertOnDeviceAlone(Run<?> run) {
    run.assertFetchedByGet();
    run.assertCounter("write.bytes.device").isPositive();
    run.assertCounter("write.bytes.host").isZero();
    run.assertCounter("write.bytes.disk").isZero();
  }
}
