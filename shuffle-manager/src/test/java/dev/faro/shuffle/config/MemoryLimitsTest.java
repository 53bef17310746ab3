package dev.faro.shuffle.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.config.MemoryLimits.Machine;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class MemoryLimitsTest {
  private static final long MIB = 1 << 20;
  private static final long GIB = 1 << 30;
  private static final Machine LARGE = new Machine(8 * GIB, 256 * GIB, 32);

  private static SparkConf executors(String master, int heapGib, int cores) {
    return new SparkConf(false)
        .setMaster(master)
        .set("spark.executor.memory", heapGib + "g")
        .set("spark.executor.cores", "" + cores);
  }

  private static long pools(MemoryLimits limits) {
    return limits.hostBytes() + limits.receiveBytes() + limits.stagingBytes();
  }

  /** A worker starts executors until it is out of cores, or of all but 1 GiB of its memory. */
  @Property(seed = "14", tries = 500)
  void theDefaultsOfAllOfAWorkersExecutorsFitItsHost(
      @ForAll @IntRange(min = 1, max = 64) int heapGib,
      @ForAll @IntRange(min = 1, max = 8) int cores,
      @ForAll @IntRange(min = 8, max = 64) int hostCores,
      @ForAll @IntRange(min = 65, max = 512) int hostGib) {
    long count = Math.min(hostCores / cores, (hostGib - 1) / heapGib);

    MemoryLimits limits =
        MemoryLimits.of(
            executors("spark://master:7077", heapGib, cores),
            new Machine(heapGib * GIB, hostGib * GIB, hostCores));

    assertThat(count * (heapGib * GIB + pools(limits))).isLessThan(hostGib * GIB);
    assertThat(limits.hostBytes()).isPositive();
  }

  @Test
  void sevenExecutorsShareWhatTheirHeapsLeave() {
    Machine host = new Machine(8 * GIB, 64 * GIB, 32);
    for (String master : new String[] {"spark://master:7077", "local-cluster[7, 4, 8192]"}) {
      assertThat(MemoryLimits.of(executors(master, 8, 4), host).hostBytes())
          .isEqualTo(8 * GIB / 7 / 4);
    }
  }

  @Test
  void anExecutorThatTakesAllCoresHasTheHostToItself() {
    SparkConf conf = new SparkConf(false).setMaster("spark://master:7077");
    Machine host = new Machine(8 * GIB, 64 * GIB, 32);

    assertThat(MemoryLimits.of(conf, host).hostBytes()).isEqualTo(4 * GIB);
    assertThat(MemoryLimits.of(conf.set("spark.cores.max", "4"), host).hostBytes()).isLessThan(GIB);
  }

  @Test
  void sparksOwnOffHeapMemoryIsNotSpare() {
    SparkConf conf =
        executors("local[4]", 16, 4)
            .set("spark.memory.offHeap.enabled", "true")
            .set("spark.memory.offHeap.size", "40g");

    assertThat(MemoryLimits.of(conf, new Machine(16 * GIB, 64 * GIB, 4)).hostBytes())
        .isEqualTo(2 * GIB);
  }

  @Test
  void aSetSizeIsCutToTheOverheadOfAResourceProfile() {
    SparkConf conf = executors("yarn", 8, 4).set(Setting.HOST_SIZE.key(), "4g");

    MemoryLimits roomy = MemoryLimits.of(conf.set("spark.executor.memoryOverhead", "6g"), LARGE);
    MemoryLimits tight = MemoryLimits.of(conf.set("spark.executor.memoryOverhead", "1g"), LARGE);

    assertThat(roomy.hostBytes()).isEqualTo(4 * GIB);
    assertThat(pools(tight)).isLessThan(GIB / 2);
    assertThat(tight.hostBytes()).isGreaterThanOrEqualTo(GIB / 6);
  }

  @Test
  void aSetSizeMayUseTheOverheadFactorOfKubernetes() {
    SparkConf conf =
        executors("k8s://cluster", 8, 4)
            .set(Setting.HOST_SIZE.key(), "2g")
            .set("spark.kubernetes.memoryOverheadFactor", "0.5");

    assertThat(MemoryLimits.of(conf, LARGE).hostBytes()).isEqualTo(2 * GIB);
  }

  /** Spark gives a profile that raises only the heap the overhead of the default profile. */
  @Test
  void theOverheadIsNoMoreThanTheContainersLimitLeaves() {
    Machine pod = new Machine(64 * GIB, 64 * GIB + 384 * MIB, 4);

    assertThat(MemoryLimits.of(executors("k8s://cluster", 64, 4), pod).hostBytes())
        .isEqualTo(64 * MIB);
  }

  @Test
  void readsValuesAsSparkDoes() {
    SparkConf plain = executors("yarn", 8, 4).set("spark.executor.memoryOverhead", "2g");
    SparkConf odd =
        executors("yarn", 8, 4)
            .set("spark.executor.cores", " 4 ")
            .set("spark.site.overhead", "2048")
            .set("spark.executor.memoryOverhead", "${spark.site.overhead}");

    assertThat(MemoryLimits.of(odd, LARGE)).isEqualTo(MemoryLimits.of(plain, LARGE));
  }

  @Test
  void ignoresTheMinimumOverheadOnASparkThatDoes() {
    SparkConf conf = executors("yarn", 1, 1).set("spark.executor.minMemoryOverhead", "6g");

    assertThat(MemoryLimits.of(conf, LARGE).hostBytes()).isEqualTo(64 * MIB);
  }

  @Test
  void aHugeLimitOnBytesInFlightGivesTheMostThatFits() {
    SparkConf conf = executors("yarn", 8, 4).set("spark.executor.memoryOverhead", "12g");

    assertThat(MemoryLimits.of(conf.set("spark.reducer.maxSizeInFlight", "8192p"), LARGE))
        .extracting(MemoryLimits::receiveBytes, MemoryLimits::readerBytes)
        .containsExactly(GIB, GIB / 4);
  }

  @Property(seed = "15", tries = 2000)
  void everyValueThatSparkAcceptsGivesLimitsThatFitTheMachine(
      @ForAll("masters") String master,
      @ForAll("sizes") String inFlight,
      @ForAll("sizes") String overhead,
      @ForAll("counts") String cores,
      @ForAll("counts") String mostCores,
      @ForAll("factors") String factor,
      @ForAll boolean overheadIsSet,
      @ForAll long heapBytes) {
    SparkConf conf =
        new SparkConf(false)
            .setMaster(master)
            .set("spark.reducer.maxSizeInFlight", inFlight)
            .set("spark.executor.cores", cores)
            .set("spark.cores.max", mostCores)
            .set("spark.executor.memory", (heapBytes & Long.MAX_VALUE) + "")
            .set("spark.memory.offHeap.enabled", "" + overheadIsSet)
            .set("spark.memory.offHeap.size", (heapBytes >>> 1) + "")
            .set("spark.executor.memoryOverheadFactor", factor)
            .set(overheadIsSet ? "spark.executor.memoryOverhead" : "spark.unused", overhead);

    MemoryLimits limits = MemoryLimits.of(conf, LARGE);

    assertThat(limits.hostBytes()).isNotNegative();
    assertThat(pools(limits)).isBetween(12 * MIB, LARGE.totalBytes() - LARGE.heapBytes());
    assertThat(limits.readerBytes()).isBetween(0L, limits.receiveBytes());
    assertThat((long) limits.writeBufferBytes()).isBetween(MIB, 32 * MIB);
  }

  @Provide
  Arbitrary<String> masters() {
    return Arbitraries.of(
        "yarn",
        "k8s://cluster",
        "spark://master:7077",
        "local",
        "local[*]",
        "local[2147483647, 3]",
        "local-cluster[2147483647,2147483647,2147483647]");
  }

  @Provide
  Arbitrary<String> sizes() {
    return Arbitraries.of(
        "0", "1b", "512k", "48", " 1GB ", "-1m", "8191p", "8192p", "9223372036854775807");
  }

  @Provide
  Arbitrary<String> counts() {
    return Arbitraries.of("1", " 4", "0", "-1", "2147483647");
  }

  @Provide
  Arbitrary<String> factors() {
    return Arbitraries.of("0.1", "1e-300", "1e300", "Infinity");
  }
}
