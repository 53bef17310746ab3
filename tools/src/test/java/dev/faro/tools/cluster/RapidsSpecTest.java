package dev.faro.tools.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.tools.cli.Arguments;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RapidsSpecTest {
  private static final String RMM_POOL = "spark.rapids.memory.gpu.allocSize";
  private static final String DEVICE_POOL = "spark.shuffle.faro.device.size";
  private static final String PINNED = "spark.rapids.memory.pinnedPool.size";
  private static final String SPILL = "spark.rapids.memory.host.spillStorageSize";

  private static ClusterSpec cluster(Map<String, String> conf) {
    RapidsSpec rapids = new RapidsSpec(Path.of("/rapids.jar"), 10_000, Optional.empty());
    return new ClusterSpec(2, 4, 6000, conf, Optional.of(rapids), Optional.empty());
  }

  private static long mebibytes(ShuffleVariant variant, String... keys) {
    Map<String, String> settings = variant.settings(cluster(Map.of()));
    return Stream.of(keys).mapToLong(key -> ClusterSpec.mebibytes(key, settings.get(key))).sum();
  }

  @Test
  void farosPoolsComeOutOfTheGpuMemoryThatTheOthersHave() {
    assertThat(mebibytes(ShuffleVariant.FARO, RMM_POOL, DEVICE_POOL) + 4 * 48)
        .isEqualTo(mebibytes(ShuffleVariant.UCX, RMM_POOL))
        .isEqualTo(mebibytes(ShuffleVariant.MULTITHREADED, RMM_POOL))
        .isEqualTo(10_000);
  }

  @Test
  void allHaveTheSameHostMemory() {
    assertThat(mebibytes(ShuffleVariant.FARO, ClusterSpec.POOL, SPILL))
        .isEqualTo(mebibytes(ShuffleVariant.UCX, SPILL))
        .isEqualTo(
            mebibytes(ShuffleVariant.MULTITHREADED, "spark.rapids.memory.host.offHeapLimit.size"));
    assertThat(mebibytes(ShuffleVariant.FARO, PINNED))
        .isEqualTo(mebibytes(ShuffleVariant.UCX, PINNED));
    for (ShuffleVariant each :
        List.of(ShuffleVariant.UCX, ShuffleVariant.MULTITHREADED, ShuffleVariant.FARO)) {
      assertThat(mebibytes(each, "spark.executor.memory")).isEqualTo(6000);
    }
  }

  @Test
  void aDevicePoolThatLeavesRapidsNothingIsRefused() {
    assertThatThrownBy(() -> ShuffleVariant.FARO.settings(cluster(Map.of(DEVICE_POOL, "10g"))))
        .hasMessageContainingAll(DEVICE_POOL, "--gpu-memory");
  }

  @Test
  void aFileThatIsNotRapidsForThisSparkIsRefused(@TempDir Path folder) throws IOException {
    Path text = Files.writeString(folder.resolve("notes.jar"), "no archive");
    for (Path wrong : List.of(text, folder.resolve("absent.jar"), jarOf(folder, "Job.class"))) {
      assertThatThrownBy(() -> parse(wrong)).hasMessageContaining("the jar of the RAPIDS");
    }
    assertThatThrownBy(() -> parse(jarOf(folder, "rapids4spark-version-info.properties")))
        .hasMessageContainingAll("does not support Spark", "SPARK_HOME");
  }

  private static void parse(Path jar) {
    List<String> words = List.of("--rapids", jar.toString(), "--gpu-memory", "8g");
    RapidsSpec.addTo(
        new ClusterSpec(2, 4, 6000, Map.of()),
        new Arguments(words, Set.of("--rapids", "--gpu-memory"), Set.of()),
        2);
  }

  private static Path jarOf(Path folder, String entry) throws IOException {
    Path jar = folder.resolve(entry + ".jar");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      zip.putNextEntry(new ZipEntry(entry));
    }
    return jar;
  }
}
