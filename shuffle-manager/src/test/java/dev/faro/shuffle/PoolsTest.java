package dev.faro.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.Extent;
import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryBackend;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.metrics.LogOnce;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PoolsTest {
  private final LogOnce log = new LogOnce();

  private Pools pools(SparkConf conf) {
    return new Pools(FaroConf.of(conf).memory(), null, null, log);
  }

  @Test
  void warnsOfASizeThatWasCutToTheOverhead() {
    SparkConf conf =
        new SparkConf(false).setMaster("yarn").set("spark.executor.memoryOverhead", "1g");

    pools(conf.set(Setting.HOST_SIZE.key(), "512m")).close();
    assertThat(log.warnings()).isEmpty();

    pools(conf.set(Setting.HOST_SIZE.key(), "4g")).close();
    assertThat(log.warnings())
        .singleElement()
        .asString()
        .contains("683 MiB", "4096 MiB", Setting.HOST_SIZE.key(), "spark.executor.memoryOverhead");
  }

  @Test
  void onlyAPoolOfTheDefaultSizeWatchesTheHost() {
    SparkConf conf = new SparkConf(false);

    assertThat(hostBackend(conf)).isInstanceOf(SpareHostMemory.class);
    assertThat(hostBackend(conf.set(Setting.HOST_SIZE.key(), "1m"))).isInstanceOf(HostMemory.class);
  }

  private MemoryBackend hostBackend(SparkConf conf) {
    try (Pools pools = pools(conf);
        Extent extent = pools.tiers.get(0).allocatePastCap(1)) {
      return extent.slab().backend();
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  @Test
  void leavesASixteenthOfTheHostAvailable(@TempDir Path folder) throws IOException {
    Path meminfo = folder.resolve("meminfo");
    MemoryBackend memory = new SpareHostMemory(new HostMemory(), meminfo);
    memory.free(memory.allocate(2 << 20));

    Files.writeString(
        meminfo,
        """
        MemTotal:       16777216 kB
        MemFree:           20000 kB
        MemAvailable:    1049600 kB
        """);

    memory.free(memory.allocate(1 << 20));
    assertThatThrownBy(() -> memory.allocate(2 << 20))
        .hasMessage("the host has only 1025 of its 16384 MiB available");
  }
}
