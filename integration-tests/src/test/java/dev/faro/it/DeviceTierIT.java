package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Blocks.Source;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.TestGpu;
import java.util.List;

/** Device blocks that do not fit the GPU, or cannot take its route. */
class DeviceTierIT {
  private static final long[] EDGES = {0, 1, 64, 8192, 8193, 1 << 20, 3, 9 << 20};

  private static Setup tiers(String name, String device, String host) {
    return TestGpu.in(Setup.cluster(name).faro("device.size", device).faro("host.size", host));
  }

  @OnSpark(quick = {})
  void overflowsAndSpillsOlderBlocks(Spark spark) {
    Application application = spark.with(tiers("small-device", "64m", "96m"));
    Blocks large = Blocks.mebibytes(Source.OWN, 512);
    Blocks small = Blocks.of(Source.POOL, EDGES);
    // Starts UCX, whose probe page is the first allocation.
    Blocks.of(Source.OWN, 0).check(application);

    Run<?> refused =
        application.run(
            driver -> {
              driver.onEachExecutor(() -> TestGpu.REFUSALS.incrementAndGet());
              Blocks pooled = Blocks.mebibytes(Source.POOL, 512);
              return pooled.checkOnEachExecutor(driver, pooled.written(driver));
            });
    refused.assertFetchedByGet();
    refused.assertCounter("write.bytes.host").isPositive();
    refused.assertCounter("write.bytes.disk").isPositive();
    Application.EXECUTORS.forEach(
        executor ->
            assertThat(application.logs().warnings(executor))
                .anyMatch(line -> line.contains("OUT_OF_MEMORY") && line.contains("device.size")));
    Await.until(
        "the GPU is tried again",
        () -> small.check(application).counters().get("write.bytes.device"),
        bytes -> bytes >= small.bytes());

    Run<?> spilled =
        application.run(
            driver -> {
              var older = small.written(driver);
              large.checkOnEachExecutor(driver, large.written(driver));
              return small.checkOnEachExecutor(driver, older);
            });
    spilled.assertFetchedByGet();
    spilled.assertCounter("evict.bytes").isGreaterThanOrEqualTo(small.bytes());
    spilled.assertCounter("write.bytes.disk").isPositive();
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = {})
  void managedMemoryIsTheSecondTierAndIsStaged(Spark spark) {
    assumeTrue(
        !Machine.hasGpu() || Boolean.getBoolean("faro.managed"),
        "on a real GPU, managed memory needs -Dfaro.managed=true");
    Application application = spark.with(tiers("managed", "16m", "1m").faro("managed.size", "64m"));

    Run<?> run = Blocks.mebibytes(Source.POOL, 96).check(application);

    run.assertFetchedByGet();
    run.assertCounter("write.bytes.device").isEqualTo(32 << 20);
    run.assertCounter("write.bytes.managed").isEqualTo(64 << 20);
    if (Machine.expectsUcx()) {
      run.assertCounter("serve.bytes.staged").isGreaterThanOrEqualTo(64 << 20);
    }
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = {})
  void stagesWithoutCudaIpc(Spark spark) {
    assumeTrue(Machine.hasGpu(), "this machine has no NVIDIA GPU");
    Application application =
        spark.with(
            tiers("no-ipc", "1g", "64m").required().set("spark.executorEnv.UCX_TLS", "^cuda_ipc"));
    Blocks blocks = Blocks.of(Source.POOL, EDGES);

    Run<?> run = blocks.check(application);

    run.assertFetchedByGet();
    run.assertCounter("serve.bytes.staged").isGreaterThanOrEqualTo(blocks.bytes());
  }

  @OnSpark(quick = {})
  void takesSparksTransportFromEveryTierWithoutUcx(Spark spark) {
    Application application = spark.with(tiers("blocks-without-ucx", "8m", "8m").withoutUcx());

    for (Blocks blocks :
        List.of(Blocks.of(Source.OWN, EDGES), Blocks.of(Source.SLICES, EDGES).intoOwnMemory())) {
      Run<?> run = blocks.check(application);

      run.assertFetchedBySparkTransport();
      List.of("device", "host", "disk")
          .forEach(tier -> run.assertCounter("write.bytes." + tier).isPositive());
    }
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = {})
  void theSameProgramRunsUnderTheSortShuffle(Spark spark) {
    Application application =
        spark.with(
            TestGpu.in(Setup.cluster("blocks-on-stock")).set("spark.shuffle.manager", "sort"));

    for (Blocks blocks :
        List.of(Blocks.of(Source.OWN, EDGES), Blocks.of(Source.SLICES, EDGES).intoOwnMemory())) {
      assertThat(blocks.check(application).tasks().recordsWritten()).isEqualTo(blocks.count());
    }
  }
}
