package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.TestGpu;
import dev.faro.it.harness.TestHardware;
import dev.faro.memory.HardwareProvider;
import dev.faro.shuffle.device.DeviceBlock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceProfileBuilder;
import org.apache.spark.resource.TaskResourceRequests;
import org.junit.jupiter.api.io.TempDir;

/** Which GPU an executor opens. */
class GpuChoiceIT {
  @TempDir Path folder;

  @OnSpark
  void aFirstTaskWithNoGpuOpensTheExecutors(Spark spark) throws IOException {
    Path discovery = folder.resolve("discover");
    Files.writeString(
        discovery, "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"GPU-c\", \"GPU-d\"]}'");
    Files.setPosixFilePermissions(discovery, PosixFilePermissions.fromString("rwx------"));
    Setup setup =
        Setup.cluster("gpu-choice")
            .set("spark.master", "local-cluster[1,1,2048]")
            .faro("device.size", "16m")
            .set("spark.worker.resource.gpu.amount", "2")
            .set("spark.worker.resource.gpu.discoveryScript", discovery.toString())
            .set("spark.executor.resource.gpu.amount", "2")
            .set("spark.task.resource.gpu.amount", "2");
    Application application = spark.with(TestGpu.in(setup));

    int opened =
        application.call(
            driver ->
                driver
                    .context()
                    .parallelize(List.of(0), 1)
                    .map(
                        zero -> {
                          assertThat(TaskContext.get().resourcesJMap()).isEmpty();
                          DeviceBlock.allocate(64).close();
                          return TestHardware.askedOrdinal;
                        })
                    .withResources(
                        new ResourceProfileBuilder()
                            .require(new TaskResourceRequests().cpus(1))
                            .build())
                    .first());

    assertThat(opened).isIn(2, 3);
    application.logs().assertWarnedOnce("0", "spark.executor.resource.gpu.amount=1");
  }

  @OnSpark
  void uuidsAreThoseOfNvidiaSmi(Spark spark) throws IOException {
    assumeTrue(Machine.hasGpu(), "this machine has no NVIDIA GPU");
    Path listed = folder.resolve("uuids");
    Shell.complete(
        new ProcessBuilder("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"), listed);

    List<String> uuids =
        spark.with(Setup.local("idle")).call(driver -> HardwareProvider.load().gpuUuids());

    assertThat(uuids).isNotEmpty().isSubsetOf(Files.readAllLines(listed));
  }
}
