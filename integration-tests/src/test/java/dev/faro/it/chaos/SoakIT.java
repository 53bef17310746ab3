package dev.faro.it.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Counters;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Proc;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.shuffle.FaroShuffleManager;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** What the JVMs hold must follow neither the number of shuffles nor their size. */
class SoakIT {
  private static final int SAMPLES = 12;
  private static final int SHUFFLES_PER_HOUR = 4_800;

  /**
   * With all of the heap resident from the start, any growth is off the heap. G1 and the optimizing
   * compiler would add a hundred MiB or more of their own.
   */
  private static Setup steady(String name, String pool) {
    return Setup.cluster(name)
        .required()
        .faro("host.size", pool)
        .withFaroInSight()
        .set(
            "spark.executor.extraJavaOptions",
            "-Xms1g -XX:+AlwaysPreTouch -XX:+UseSerialGC -XX:TieredStopAtLevel=1")
        .set("spark.ui.retainedJobs", "50")
        .set("spark.ui.retainedStages", "50");
  }

  @OnSpark(quick = Spark.V3_5)
  @EnabledIfSystemProperty(
      named = "faro.soak.minutes",
      matches = "[0-9]+",
      disabledReason = "runs for -Dfaro.soak.minutes=N")
  void everythingIsLevelAfterThousandsOfShuffles(Spark spark) {
    Duration length = Duration.ofMinutes(Long.getLong("faro.soak.minutes"));
    long shuffles = SHUFFLES_PER_HOUR * length.toMinutes() / 60;
    Application application = spark.with(steady("soak", "16m"));
    List<Map<String, Map<String, Long>>> samples = new ArrayList<>();
    Random random = new Random(1);
    long start = System.nanoTime();
    for (int done = 1; done <= shuffles; done++) {
      Pairs pairs =
          Pairs.random(2, random.nextInt(1, 500), random.nextInt(1, 4), 1 << random.nextInt(4, 13));
      Pairs job = random.nextBoolean() ? pairs : pairs.withJavaSerialization();
      // Nothing is dropped for a while, so that the pool fills and output moves to disk.
      assertThat(application.<Digest>call(driver -> Pairs.digest(job.shuffle(driver))))
          .isEqualTo(job.expected());
      if (done % (shuffles / SAMPLES) == 0) {
        application.assertDropLeavesNothing();
        samples.add(application.call(driver -> driver.onEachExecutor(SoakIT::sample)));
        System.out.println(done + " shuffles: " + samples.get(samples.size() - 1));
      }
      LockSupport.parkNanos(start + length.toNanos() / shuffles * done - System.nanoTime());
    }

    Counters counters = application.call(Driver::counters);
    assertThat(counters.get("read.gets")).isGreaterThan(shuffles / 2);
    assertThat(counters.get("evict.bytes")).isPositive();
    Map<String, Long> slack =
        Map.of(
            "heapKiB",
            4096L,
            "residentKiB",
            49_152L,
            "threads",
            12L,
            "files",
            4L,
            "registrations",
            0L);
    for (String executor : Application.EXECUTORS) {
      Map<String, Long> warm = samples.get(SAMPLES / 3).get(executor);
      slack.forEach(
          (name, more) ->
              assertThat(samples.get(SAMPLES - 1).get(executor).get(name))
                  .as(name)
                  .isLessThanOrEqualTo(warm.get(name) + more));
    }
  }

  @OnSpark(quick = {})
  void tenTimesThePoolOrTheBlocksStaysWithinTheStatedMemory(Spark spark) {
    Application application = spark.with(steady("bounded", "64m"));
    Pairs.mebibytes(4, 4).check(application);
    Map<String, Long> before =
        application.call(driver -> driver.onEachExecutor(() -> Proc.status("VmHWM")));

    Pairs.mebibytes(2 * 640, 16).check(application).assertFetchedByGet();
    Pairs.random(100, 4000, 4000, 100).check(application).assertFetchedByGet();

    // The pool, receive and staging, one task's buffers, and 32 MiB for new classes.
    long boundKib = (64 + 48 + 24 + 13 + 32) << 10;
    application
        .call(driver -> driver.onEachExecutor(() -> Proc.status("VmHWM")))
        .forEach(
            (executor, peak) -> {
              System.out.println(
                  "Executor " + executor + " grew by " + (peak - before.get(executor)) + " KiB");
              assertThat(peak - before.get(executor)).isLessThan(boundKib);
            });
  }

  private static Map<String, Long> sample() throws IOException {
    System.gc();
    return new TreeMap<>(
        Map.of(
            "heapKiB", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10,
            "residentKiB", Proc.status("VmRSS"),
            "threads", Proc.status("Threads"),
            "files", (long) new File("/proc/self/fd").list().length,
            "registrations", FaroShuffleManager.counters().get("pool.registrations")));
  }
}
