package dev.faro.it.rdma;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Jdk;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;

/**
 * Runs in the guest, and leaves an {@link Outcome} of each job for {@link RdmaIT}. A JVM starts
 * slowly there, so all jobs share one application, which loses an executor between them.
 */
public final class GuestJobs {
  static final Pairs PAIRS = Pairs.mebibytes(16, 1);

  private static final String JAVA = System.getProperty("java.home") + "/bin/java";
  private static final Path MEMLOCK_KIB = Path.of("/run/tmp/memlock");
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  private final Application application;

  private GuestJobs(Application application) {
    this.application = application;
  }

  public static void main(String[] args) throws Exception {
    Setup setup =
        Setup.cluster("rdma")
            .required()
            .withFaroInSight()
            .set("spark.executorEnv.JAVA_HOME", Guest.OUT.resolve("scripts").toString())
            .set("spark.executorEnv.FARO_TEST_JAVA", JAVA)
            .set("spark.network.timeout", "240s")
            .set("spark.reducer.maxSizeInFlight", "1m")
            .set("spark.task.maxFailures", "4");
    try {
      Spark.V4_3.alone(Jdk.current(), setup, application -> new GuestJobs(application).runAll());
    } finally {
      Shell.attempt("cp", "-r", Suite.path("faro.logs").toString(), Guest.OUT.toString());
    }
    new ProcessBuilder(JAVA, "-jar", Suite.path("faro.jar").toString(), "doctor", "--json")
        .redirectOutput(Guest.OUT.resolve("doctor.json").toFile())
        .start()
        .waitFor();
  }

  private void runAll() {
    try {
      awaitExecutors(1);
      save("working", this::readOnEachExecutor);

      Files.writeString(MEMLOCK_KIB, "8192");
      save("killed-peer", this::killPeerInMidRead);
      save("small-limit", this::readOnEachExecutor);

      Files.writeString(MEMLOCK_KIB, String.valueOf(320 << 10));
      replace(2);
      save("tight-limit", this::readOnEachExecutor);

      Files.delete(MEMLOCK_KIB);
      dropRocePackets();
      replace(3);
      save("dead-port", this::readOnEachExecutor);
      save("dead-port-again", this::readOnEachExecutor);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Run<Map<String, Digest>> readOnEachExecutor() {
    return PAIRS.checkOnEachExecutor(application);
  }

  /** The reducer takes one record, has the other executor halted, and reads on. */
  private Run<Map<String, Digest>> killPeerInMidRead() {
    application.call(driver -> driver.onEachExecutor(GuestJobs::haltWhenTold));
    return application.run(
        driver -> {
          JavaPairRDD<Integer, byte[]> interrupted =
              PAIRS
                  .shuffle(driver)
                  .mapPartitionsToPair(
                      records -> {
                        if (records.hasNext() && TaskContext.get().stageAttemptNumber() == 0) {
                          Files.createFile(haltFile(executorId().equals("0") ? "1" : "0"));
                          Thread.sleep(5000);
                        }
                        return records;
                      });
          Digest digest = Pairs.digest(interrupted);
          awaitExecutors(driver, 2);
          return Map.of("reducer", digest);
        });
  }

  private void replace(int executor) throws IOException {
    application.call(driver -> driver.onEachExecutor(GuestJobs::haltWhenTold));
    Files.createFile(haltFile(String.valueOf(executor)));
    awaitExecutors(executor + 1);
  }

  /** The ports stay up, but their frames are now addressed to no one. TCP takes loopback. */
  private static void dropRocePackets() {
    for (int card = 0; card < 2; card++) {
      String peer = "192.0.2.1" + (1 - card);
      String nobody = "02:00:00:00:00:ff";
      Shell.attempt("ip", "neighbour", "replace", peer, "lladdr", nobody, "dev", "roce" + card);
    }
  }

  private static boolean haltWhenTold() {
    Path file = haltFile(executorId());
    Thread watcher =
        new Thread(
            () -> {
              Await.until("told to halt", Duration.ofDays(1), () -> Files.exists(file), b -> b);
              Runtime.getRuntime().halt(137);
            });
    watcher.setDaemon(true);
    watcher.start();
    return true;
  }

  private static String executorId() {
    return SparkEnv.get().executorId();
  }

  private static Path haltFile(String executor) {
    return Path.of("/run/tmp/halt-" + executor);
  }

  private void awaitExecutors(int newest) {
    application.call(driver -> awaitExecutors(driver, newest));
  }

  private static Set<String> awaitExecutors(Driver driver, int newest) {
    return Await.until(
        "executor " + newest + " has registered",
        PATIENCE,
        driver::liveExecutors,
        live -> live.size() == 2 && live.contains(String.valueOf(newest)));
  }

  private void save(String name, Supplier<Run<Map<String, Digest>>> job) throws IOException {
    System.out.println(LocalTime.now(ZoneOffset.UTC) + " " + name);
    long before = receivedPackets();
    Run<Map<String, Digest>> run = job.get();
    Set<String> live = application.call(Driver::liveExecutors);
    Map<String, List<String>> warnings = new TreeMap<>();
    Map<String, Long> ucxErrors = new TreeMap<>();
    for (String executor : live) {
      warnings.put(executor, application.logs().warnings(executor));
      ucxErrors.put(executor, application.logs().ucxErrorLines(executor));
    }
    application.assertNoCrash();
    Serializable outcome =
        new Outcome(run, receivedPackets() - before, Collections.max(live), warnings, ucxErrors);
    Files.write(Guest.OUT.resolve(name), SerializationUtils.serialize(outcome));
  }

  private static long receivedPackets() throws IOException {
    long packets = 0;
    for (String card : List.of("rxe0", "rxe1")) {
      Path counter = Path.of("/sys/class/infiniband", card, "ports/1/hw_counters/rcvd_pkts");
      packets += Long.parseLong(Files.readString(counter).strip());
    }
    return packets;
  }
}
