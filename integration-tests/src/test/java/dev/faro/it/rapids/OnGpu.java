package dev.faro.it.rapids;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.harness.Machine;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** What the tests of RAPIDS queries on a GPU share. */
final class OnGpu {
  static final String FARO_EXCHANGE = "FaroGpuExchange";
  static final String RAPIDS_EXCHANGE = "GpuColumnarExchange";

  /** RAPIDS with its default shuffle, which is Spark's sort shuffle. */
  static final Map<String, String> WITHOUT_FARO = Map.of("spark.shuffle.faro.enabled", "false");

  /** Spark alone, on the CPU and with its sort shuffle. */
  static final Map<String, String> STOCK = with(WITHOUT_FARO, "spark.rapids.sql.enabled", "false");

  private OnGpu() {}

  /** Returns Spark 3.5.9, or the release that {@code -Dfaro.spark} names. */
  static Spark spark() {
    String version = System.getProperty("faro.spark", Spark.V3_5_9.version);
    return Stream.of(Spark.values()).filter(s -> s.version.equals(version)).findAny().orElseThrow();
  }

  /** Two executors of one core that share the GPU, and leave most of it free. */
  static Setup setup(String name) {
    return Setup.cluster(name)
        .faro("required", "true")
        .faro("device.size", "1g")
        .set("spark.plugins", "com.nvidia.spark.SQLPlugin")
        .set("spark.rapids.memory.gpu.allocSize", "3g")
        .set("spark.rapids.memory.pinnedPool.size", "256m")
        .set("spark.sql.session.timeZone", "UTC")
        .set("spark.sql.ansi.enabled", "false");
  }

  /** The same with four cores each, so that tasks compete for memory and for the semaphore. */
  static Setup busy(String name) {
    return setup(name)
        .set("spark.master", "local-cluster[2,4,3072]")
        .set("spark.executor.memory", "3g")
        .set("spark.cores.max", "8")
        .set("spark.scheduler.minRegisteredResourcesRatio", "1")
        .set("spark.scheduler.maxRegisteredResourcesWaitingTime", "3m");
  }

  /** Skips the test where there is no GPU. */
  static RapidsCluster start(Setup setup) {
    assumeGpu();
    return RapidsCluster.installed(spark(), setup);
  }

  static void assumeGpu() {
    assumeTrue(Machine.hasGpu(), "RAPIDS needs an NVIDIA GPU");
  }

  /** Every RAPIDS exchange was Faro's, and its bytes went from GPU memory to GPU memory. */
  static void assertStayedOnGpu(Run<?> run) {
    assertFarosExchanges(run);
    run.assertCounter("read.bytes.ucx.cuda_ipc").isPositive();
    for (String none : new String[] {"serve.bytes.staged", "read.bytes.spark", "evict.bytes"}) {
      run.assertCounter(none).isZero();
    }
  }

  /** Every RAPIDS exchange was Faro's, and wrote to GPU memory. */
  static void assertFarosExchanges(Run<?> run) {
    run.assertCounter("rapids.exchanges").isPositive();
    run.assertCounter("write.bytes.device").isPositive();
    run.assertCounter("fallback.rapids").isZero();
    assertThat(run.tasks().fetchFailures()).isEmpty();
  }

  /** Takes keys and values in turn. */
  static Map<String, String> with(Map<String, String> settings, String... more) {
    Map<String, String> all = new HashMap<>(settings);
    for (int i = 0; i < more.length; i += 2) {
      all.put(more[i], more[i + 1]);
    }
    return all;
  }

  static Query under(Map<String, String> settings, Query query) {
    Map<String, String> all = new HashMap<>(query.settings());
    all.putAll(settings);
    return new Query(query.sql(), all);
  }
}
