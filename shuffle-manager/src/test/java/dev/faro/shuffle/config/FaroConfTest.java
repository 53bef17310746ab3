package dev.faro.shuffle.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.NumericChars;
import net.jqwik.api.constraints.StringLength;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FaroConfTest {
  private static final long MIB = 1 << 20;
  private static final long GIB = 1 << 30;

  @ParameterizedTest
  @CsvSource({
    "host.size, lots, 512m",
    "device.size, -1g, 512m",
    "managed.size, 1.5g, 512m",
    "required, yes, true or false",
    "ucx.library, mine, bundled",
    "ucx.ports, 9-3, 40000-40100",
    "hostSize, 1g, spark.shuffle.faro.host.size"
  })
  void refusesWithTheNameTheValueAndWhatIsAccepted(String name, String value, String accepted) {
    SparkConf conf = new SparkConf(false).set(Setting.PREFIX + name, value);

    assertThatThrownBy(() -> FaroConf.of(conf))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(Setting.PREFIX + name + "=" + value, accepted);
  }

  @Property(seed = "9", tries = 1000)
  void aSizeIsSaneOrRefusedByName(
      @ForAll @NumericChars @Chars({'k', 'm', 'g', 'p', 'b', '-', '.', ' '}) @StringLength(max = 22)
          String text) {
    SparkConf conf = new SparkConf(false).set(Setting.HOST_SIZE.key(), text);
    try {
      assertThat(Setting.HOST_SIZE.read(conf).orElseThrow()).isBetween(0L, 1L << 50);
    } catch (IllegalArgumentException refused) {
      assertThat(refused).hasMessageContaining(Setting.HOST_SIZE.key());
    }
  }

  @Property(seed = "10", tries = 300)
  void defaultsLeaveMostOfAContainersOverheadToTheJvm(
      @ForAll @IntRange(min = 1, max = 256) int heapGib,
      @ForAll @IntRange(min = 1, max = 64) int cores) {
    SparkConf conf =
        new SparkConf(false)
            .setMaster("yarn")
            .set("spark.executor.memory", heapGib + "g")
            .set("spark.executor.cores", Integer.toString(cores));

    MemoryLimits limits =
        MemoryLimits.of(conf, new MemoryLimits.Machine(heapGib * GIB, 1024 * GIB, 128));

    assertThat(limits.hostBytes() + limits.receiveBytes() + limits.stagingBytes())
        .isLessThan(Math.max(384 * MIB, heapGib * GIB / 10) / 3);
    assertThat(limits.limitedByOverhead()).isTrue();
  }

  @Test
  void elsewhereTheDefaultFollowsTheHeapWhileTheMachineHasRoom() {
    SparkConf conf = new SparkConf(false).setMaster("local[4]");

    assertThat(MemoryLimits.of(conf, new MemoryLimits.Machine(8 * GIB, 64 * GIB, 4)).hostBytes())
        .isEqualTo(4 * GIB);
    assertThat(MemoryLimits.of(conf, new MemoryLimits.Machine(8 * GIB, 10 * GIB, 4)).hostBytes())
        .isEqualTo(512 * MIB);
  }

  @Test
  void theShuffleServiceNeedsTheSortShuffleOnlyUnderTheOldFetchProtocol() {
    SparkConf conf = new SparkConf(false).set("spark.shuffle.service.enabled", "true");
    assertThat(FaroConf.of(conf).sortFallback()).isEmpty();
    assertThat(FaroConf.of(conf.set("spark.shuffle.useOldFetchProtocol", "true")).sortFallback())
        .contains("spark.shuffle.useOldFetchProtocol");
  }
}
