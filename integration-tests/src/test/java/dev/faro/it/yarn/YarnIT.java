package dev.faro.it.yarn;

import static org.apache.hadoop.yarn.api.records.ContainerExitStatus.KILLED_AFTER_APP_COMPLETION;
import static org.apache.hadoop.yarn.api.records.ContainerExitStatus.KILLED_BY_RESOURCEMANAGER;
import static org.apache.hadoop.yarn.api.records.ContainerExitStatus.KILLED_EXCEEDED_PMEM;
import static org.apache.hadoop.yarn.api.records.ContainerExitStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.it.harness.Counters;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Job;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.it.yarn.SparkClient.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.unsafe.Platform;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * {@code conf/yarn.conf} on YARN, with the shuffle service, dynamic allocation and memory checks.
 */
@ParameterizedClass
@MethodSource("releases")
class YarnIT {
  private static final long MIB = 1 << 20;

  /** 512 MiB that do not compress. */
  private static final Pairs PAIRS = Pairs.random(16, 8192, 16, 4096);

  /** Spark's default executor: a heap of 1 GiB and the minimum overhead. */
  private static final long DEFAULT_CONTAINER_MIB = 1024 + 384;

  private static final long DEFAULT_POOL_MIB = 384 / 6;

  /** Makes the whole heap resident, as a long job does, so that only the overhead is left. */
  private static final String RESIDENT_HEAP =
      "spark.executor.extraJavaOptions -Xms1g -XX:+AlwaysPreTouch\n";

  private static YarnCluster cluster;

  @Parameter Spark spark;
  private SparkClient client;

  static Stream<Spark> releases() {
    return Stream.of(Spark.V3_5, Spark.V4_3)
        .filter(spark -> spark.version.equals(System.getProperty("faro.spark", spark.version)));
  }

  @BeforeAll
  static void startCluster() throws IOException {
    cluster = new YarnCluster();
  }

  @AfterAll
  static void stopCluster() throws IOException {
    if (cluster != null) {
      cluster.close();
    }
  }

  @BeforeEach
  void installSpark() throws IOException {
    client = new SparkClient(spark, cluster);
  }

  @ParameterizedTest
  @ValueSource(strings = {"client", "cluster"})
  void runsWithYarnConf(String deployMode) throws IOException {
    Result<TwoReads> result =
        client.submit(deployMode, yarnConf() + TwoReads.SETTINGS, TwoReads.of(PAIRS));

    assertReadByGetAndThenFromFiles(result.value());
    assertNoneKilled(result, (8 + 6) * 1024);
    Run<Digest> first = result.value().whileOwnersLive();
    first.assertCounter("write.bytes.host").isGreaterThanOrEqualTo(first.tasks().bytesWritten());
  }

  @ParameterizedTest
  @ValueSource(strings = {"client", "cluster"})
  void aFullDefaultPoolFitsInADefaultContainer(String deployMode) throws IOException {
    String settings = yarnConfWithoutSizes() + TwoReads.SETTINGS + RESIDENT_HEAP;

    Result<TwoReads> result = client.submit(deployMode, settings, TwoReads.of(PAIRS));

    assertReadByGetAndThenFromFiles(result.value());
    assertNoneKilled(result, DEFAULT_CONTAINER_MIB);
    Counters counters = result.value().whileOwnersLive().counters();
    Set<String> owners = new HashSet<>(counters.byJvm().keySet());
    owners.remove(Logs.DRIVER);
    assertThat(owners).hasSizeGreaterThan(1);
    for (String owner : owners) {
      Counters ofOwner = counters.of(owner);
      ofOwner.assertCounter("write.bytes.host").isGreaterThan(DEFAULT_POOL_MIB * MIB);
      ofOwner.assertCounter("evict.bytes").isPositive();
      ofOwner.assertCounter("pool.host.usedBytes").isBetween(1L, DEFAULT_POOL_MIB * MIB);
    }
    assertThat(result.executors())
        .filteredOn(executor -> executor.peakMib() > 1024 + DEFAULT_POOL_MIB)
        .hasSizeGreaterThan(1);
  }

  /** Shows that the other tests would notice an executor that takes too much. */
  @Test
  void yarnKillsAnExecutorThatExceedsItsOverhead() throws IOException {
    Job<String> job =
        driver ->
            String.valueOf(
                catchThrowable(
                    () -> driver.context().parallelize(List.of(512), 1).foreach(YarnIT::holdMib)));

    Result<String> result = client.submit("client", yarnConfWithoutSizes() + RESIDENT_HEAP, job);

    assertThat(result.value()).contains("exceeding physical memory limits");
    ContainerSummary executor = result.executors().get(0);
    assertThat(executor.exitStatus()).isEqualTo(KILLED_EXCEEDED_PMEM);
    assertThat(executor.peakMib()).isGreaterThanOrEqualTo(DEFAULT_CONTAINER_MIB);
  }

  private static void holdMib(int mib) throws InterruptedException {
    Platform.setMemory(Platform.allocateMemory(mib * MIB), (byte) 1, mib * MIB);
    Thread.sleep(60_000);
  }

  private static void assertReadByGetAndThenFromFiles(TwoReads reads) {
    Digest expected = PAIRS.expected();
    Run<Digest> first = reads.whileOwnersLive();
    assertThat(first.value()).isEqualTo(expected);
    first.assertFetchedByGet();
    first.assertCounter("read.bytes.files").isZero();

    Run<Digest> second = reads.afterRelease();
    assertThat(second.value()).isEqualTo(expected);
    assertThat(second.tasks().bytesWritten()).as("bytes of maps that ran again").isZero();
    assertThat(second.tasks().fetchFailures()).isEmpty();
    second.assertCounter("read.bytes.files").isGreaterThanOrEqualTo(first.tasks().bytesWritten());
    for (String counter :
        List.of("read.bytes.ucx", "read.bytes.spark", "read.bytes.local", "fallback.peers")) {
      second.assertCounter(counter).isZero();
    }
  }

  /** YARN's statuses also say "killed" of a container that its application has given back. */
  private static void assertNoneKilled(Result<?> result, long executorMib) {
    assertThat(result.containers())
        .allSatisfy(
            container ->
                assertThat(container.exitStatus())
                    .isIn(SUCCESS, KILLED_BY_RESOURCEMANAGER, KILLED_AFTER_APP_COMPLETION));
    assertThat(result.executors())
        .as("the two owners and their successors")
        .hasSizeGreaterThan(2)
        .allSatisfy(executor -> assertThat(executor.limitMib()).isEqualTo(executorMib));
  }

  /** Returns the file, with its lines for the shuffle service and dynamic allocation turned on. */
  private static String yarnConf() throws IOException {
    return Files.readString(Suite.path("faro.readme").resolveSibling("conf/yarn.conf"))
        .replaceAll("(?m)^# (spark\\.(shuffle\\.service|dynamicAllocation)\\.)", "$1");
  }

  private static String yarnConfWithoutSizes() throws IOException {
    return yarnConf().replaceAll("(?m)^spark\\.(executor\\.|shuffle\\.faro\\.host\\.size).*", "");
  }
}
