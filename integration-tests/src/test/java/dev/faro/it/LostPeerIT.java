package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;

/** A serving executor is lost in mid-fetch. The reader reports it in time, and Spark recovers. */
class LostPeerIT {
  private static final Duration NETWORK_TIMEOUT = Duration.ofSeconds(20);
  private static final Pairs PAIRS = Pairs.mebibytes(64, 1);

  @OnSpark(quick = {})
  void reportsAKilledPeerWithinTheNetworkTimeout(Spark spark) {
    Application application = spark.with(impatient("killed-peer"));

    assertRecovers(application, "KILL", NETWORK_TIMEOUT);

    PAIRS.check(application).assertFetchedByGet();
    application.assertDropLeavesNothing();
  }

  // Its sockets stay open, so only the timeout itself can tell.
  @OnSpark(quick = {})
  void reportsASuspendedPeerSoonAfterTheNetworkTimeout(Spark spark) {
    assertRecovers(
        spark.with(impatient("suspended-peer")), "STOP", NETWORK_TIMEOUT.multipliedBy(2));
  }

  private static Setup impatient(String name) {
    return Setup.cluster(name)
        .required()
        .set("spark.network.timeout", NETWORK_TIMEOUT.toSeconds() + "s")
        .set("spark.network.timeoutInterval", "2s")
        .set("spark.executor.heartbeatInterval", "2s")
        // Far less than a block, so that the reader cannot have it all before the loss.
        .set("spark.reducer.maxSizeInFlight", "1m");
  }

  private static void assertRecovers(Application application, String signal, Duration limit) {
    Run<Digest> run =
        application.run(
            driver -> {
              Digest digest = Pairs.digest(losingThePeer(driver, signal));
              // The job may end before Spark gives up on a suspended executor, whose counters would
              // then be asked for.

              Await.until(
                  "it is replaced",
                  Duration.ofMinutes(1),
                  driver::liveExecutors,
                  ids -> ids.contains("2"));
              return digest;
            });

    assertThat(run.value()).isEqualTo(PAIRS.expected());
    assertThat(run.tasks().fetchFailures())
        .isNotEmpty()
        .allSatisfy(taken -> assertThat(taken).isLessThan(limit));
    assertThat(run.tasks().recordsWritten()).isGreaterThan(run.value().rows());
    assertThat(run.counters().byJvm())
        .as("the reader lives, beside one new executor")
        .containsKey("2")
        .doesNotContainKey("3");
  }

  /** The reader's first attempt signals the other executor, as soon as the fetch is under way. */
  private static JavaPairRDD<Integer, byte[]> losingThePeer(Driver driver, String signal) {
    Map<String, Long> pids = driver.onEachExecutor(() -> ProcessHandle.current().pid());
    List<Long> both = List.copyOf(pids.values());
    return PAIRS
        .shuffle(driver)
        .mapPartitionsToPair(
            records -> {
              if (TaskContext.get().stageAttemptNumber() == 0 && records.hasNext()) {
                Shell.signal(signal, both.get(1 - both.indexOf(ProcessHandle.current().pid())));
              }
              return records;
            });
  }
}
