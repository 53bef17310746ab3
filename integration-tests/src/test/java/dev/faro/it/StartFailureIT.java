package dev.faro.it;

import static dev.faro.it.harness.Application.EXECUTORS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.JobFailure;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.io.TempDir;

/** Where UCX or the GPU cannot start, a job goes on with one warning, unless Faro is required. */
class StartFailureIT {
  private static final Pairs PAIRS = Pairs.mebibytes(16, 4);
  private static final String UCX_LIBRARY = "spark.shuffle.faro.ucx.library";
  private static final String DEVICE_SIZE = "spark.shuffle.faro.device.size";

  @OnSpark(quick = Spark.V3_5)
  void warnsOnceAndTakesSparksTransportWithoutUcx(Spark spark) {
    Application application = spark.with(Setup.cluster("no-ucx").withoutUcx());

    Run<?> run = PAIRS.check(application);

    run.assertFetchedBySparkTransport();
    run.assertReadWhatWasWritten();
    run.assertCounter("fallback.ucx").isEqualTo(2);
    PAIRS.withJavaSerialization().check(application).assertFetchedBySparkTransport();
    EXECUTORS.forEach(executor -> application.logs().assertWarnedOnce(executor, UCX_LIBRARY));
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = {})
  void takesSparksTransportOnAProcessorWithoutUcx(Spark spark) {
    Application application =
        spark.with(
            Setup.cluster("other-processor")
                .set("spark.executor.extraJavaOptions", "-Dos.arch=aarch64")

                // Spark's own zstd would look for that processor's library too.
                .set("spark.shuffle.mapStatus.compression.codec", "lzf"));

    PAIRS.check(application).assertFetchedBySparkTransport();

    EXECUTORS.forEach(executor -> application.logs().assertWarnedOnce(executor, "aarch64"));
  }

  @OnSpark(quick = {})
  void failsWithoutUcxWhenRequired(Spark spark) {
    Application application =
        spark.with(Setup.cluster("no-ucx-required").withoutUcx().faro("required", "true"));

    assertThatThrownBy(() -> PAIRS.check(application))
        .isInstanceOf(JobFailure.class)
        .hasMessageContainingAll(UCX_LIBRARY, "spark.shuffle.faro.required");
  }

  @OnSpark(quick = {})
  void takesSparksTransportToAndFromTheOneExecutorWhoseUcxFails(Spark spark, @TempDir Path javaHome)
      throws IOException {
    Machine.assumeUcx();
    // Spark gives all executors one environment, but lets us choose their java command.
    Path java = Files.createDirectory(javaHome.resolve("bin")).resolve("java");
    Files.writeString(
        java,
        """
        #!/bin/sh
        case "$*" in *"--executor-id 0 "*) export UCX_TLS=nonesuch ;; esac
        exec '%s/bin/java' "$@"
        """
            .formatted(System.getProperty("java.home")));
    Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
    Application application =
        spark.with(
            Setup.cluster("one-bad-ucx").set("spark.executorEnv.JAVA_HOME", javaHome.toString()));

    Run<?> run = PAIRS.checkOnEachExecutor(application);

    run.assertFetchedBySparkTransport();
    assertThat(run.counters().of("0").get("fallback.ucx")).isOne();
    assertThat(run.counters().of("1").get("fallback.ucx")).isZero();
    application.logs().assertWarnedOnce("0", "UCX_TLS");
    assertThat(application.logs().warnings("1")).hasSizeLessThan(2);
  }

  @OnSpark(quick = Spark.V3_5)
  void goesOnInHostMemoryWithoutAGpu(Spark spark) {
    Application application = spark.with(withoutGpu("no-gpu"));

    Run<?> run = PAIRS.check(application);

    run.assertOnFaro();
    run.assertCounter("fallback.gpu").isOne();
    run.assertCounter("write.bytes.host").isPositive();
    PAIRS.check(application).assertOnFaro();
    assertThat(application.logs().warnings(Logs.DRIVER))
        .filteredOn(line -> line.startsWith("Faro") && line.contains(DEVICE_SIZE))
        .hasSize(1);
  }

  @OnSpark(quick = Spark.V3_5)
  void failsWithoutAGpuWhenRequired(Spark spark) {
    Machine.assumeUcx();
    Application application = spark.with(withoutGpu("no-gpu-required").required());

    assertThatThrownBy(() -> PAIRS.check(application))
        .isInstanceOf(JobFailure.class)
        .hasMessageContainingAll(DEVICE_SIZE, "spark.shuffle.faro.required");
  }

  private static Setup withoutGpu(String name) {
    assumeFalse(Machine.hasGpu(), "this machine has a GPU");
    return Setup.local(name).set(DEVICE_SIZE, "64m");
  }
}
