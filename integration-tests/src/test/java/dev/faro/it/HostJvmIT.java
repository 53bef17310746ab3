package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Map;

/** UCX shares the executor's process, and must leave its signals and its cores alone. */
class HostJvmIT {
  // The JVM finds null pointers by SIGSEGV, which UCX can take for a crash.
  @OnSpark(quick = Spark.V3_5)
  void survivesNullPointerExceptionsInHotCode(Spark spark) {
    Machine.assumeUcx();
    int records = Suite.size(100_000, 1_000_000);
    Pairs pairs = new Pairs(4, records / 4, 4, HostJvmIT::valueAfterANullPointer, true);

    Run<?> run = pairs.check(spark.standard());

    run.assertFetchedByGet();
    assertThat(run.counters().byJvm()).containsKeys("0", "1");
  }

  @OnSpark(quick = {})
  void idleWorkerThreadUsesNoCpu(Spark spark) {
    Machine.assumeUcx();
    Application application = spark.standard();
    Pairs.mebibytes(4, 4).check(application).assertFetchedByGet();

    Map<String, Duration> used =
        application.call(driver -> driver.onEachExecutor(HostJvmIT::workerCpuInOneSecond));

    assertThat(used.values()).allSatisfy(cpu -> assertThat(cpu).isLessThan(Duration.ofMillis(10)));
  }

  private static byte[] valueAfterANullPointer(int key) {
    // Some reads succeed, so that the compiler keeps the implicit check.
    byte[] maybe = key % 16 == 0 ? new byte[1] : null;
    try {
      return Pairs.randomBytes(key, maybe.length);
    } catch (NullPointerException expected) {
      return Pairs.randomBytes(key, 2);
    }
  }

  private static Duration workerCpuInOneSecond() throws InterruptedException {
    long worker =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().equals("faro-ucx"))
            .findFirst()
            .orElseThrow()
            .getId();
    long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(worker);
    Thread.sleep(1_000);
    return Duration.ofNanos(ManagementFactory.getThreadMXBean().getThreadCpuTime(worker) - before);
  }
}
