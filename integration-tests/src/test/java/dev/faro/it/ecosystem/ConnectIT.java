package dev.faro.it.ecosystem;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Job;
import dev.faro.it.harness.JobJar;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.it.harness.TestGpu;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;

/**
 * A Spark Connect server and its client. Each session has class loaders of its own, on the driver
 * and on the executors. Spark 3.5's server listens on every interface, so the tests run in a
 * network namespace.
 */
class ConnectIT {
  private static final String USER_CLASS_PATH_FIRST = "spark.executor.userClassPathFirst";

  /** It repartitions, joins and sorts, and the last decides how many files there are. */
  private static final String QUERY =
      """
      SELECT * FROM (SELECT /*+ REPARTITION(4, id) */ * FROM (%s)) JOIN range(0, 30000, 1, 2) USING (id)
      ORDER BY part, id
      """
          .formatted(Comparison.unevenRows(0, 32_000));

  @OnEachSpark
  void shufflesRowsWithAndWithoutACopyOfFaroInTheSession(Spark spark) {
    Job<Outcome> plain = client("plain", List.of(), QUERY);
    Job<Outcome> withCopy = client("copy", List.of(Suite.path("faro.jar")), QUERY);
    Outcome stock =
        run(spark, Comparison.onSortShuffle(server("connect")), List.of(plain)).get(0).value();

    List<Run<Outcome>> runs =
        new ArrayList<>(run(spark, server("connect"), List.of(plain, withCopy)));
    runs.addAll(
        run(
            spark,
            server("connect-first").set(USER_CLASS_PATH_FIRST, "true"),
            List.of(plain, withCopy)));

    for (Run<Outcome> run : runs) {
      run.value().assertLike(stock, "a query by Spark Connect");
      run.assertFetchedByGet();
    }
  }

  @OnEachSpark
  void shufflesDeviceBlocksFromASessionsOwnJars(Spark spark, @TempDir Path folder)
      throws IOException {
    Machine.assumeUcx();
    Path userJar = folder.resolve("user.jar");
    var unused = new JobJar<>(userJar, driver -> null);
    Job<Outcome> job =
        client(
            "blocks",
            List.of(Suite.path("faro.jar"), userJar),
            "SELECT * FROM blocks",
            "CREATE TEMPORARY VIEW blocks USING " + DeviceBlockSource.class.getName());
    Setup setup =
        TestGpu.in(server("connect-blocks"))
            .faro("device.size", "256m")
            // Else Spark 4 would take the manager from --jars, where the stand-in GPU is not.
            .set("spark.jars", "")
            .set(USER_CLASS_PATH_FIRST, "true");

    Outcome stock = run(spark, Comparison.onSortShuffle(setup), List.of(job)).get(0).value();
    Run<Outcome> faro = run(spark, setup, List.of(job)).get(0);

    assertThat(stock.rows().rows()).isEqualTo(DeviceBlockSource.BLOCKS);
    faro.value().assertLike(stock, "device blocks by Spark Connect");
    faro.assertFetchedByGet();
    faro.assertCounter("write.bytes.device")
        .isGreaterThanOrEqualTo((long) DeviceBlockSource.BLOCKS * DeviceBlockSource.BLOCK_BYTES);
  }

  private static Setup server(String name) {
    return Comparison.cluster(name)
        .set("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin");
  }

  /** The server keeps state in static fields, so each needs a new driver. */
  private static List<Run<Outcome>> run(Spark spark, Setup setup, List<Job<Outcome>> jobs) {
    return spark.aloneOnHub(setup, server -> jobs.stream().map(server::runLong).toList());
  }

  /** A job in which the driver starts a client, so that both are in one network namespace. */
  private static Job<Outcome> client(
      String name, List<Path> artifacts, String select, String... earlier) {
    List<String> jars = artifacts.stream().map(Path::toString).toList();
    return driver -> {
      // The server derives each client's session from this one.
      driver.session();
      File output = Comparison.folder(driver, name);
      List<String> statements = new ArrayList<>(List.of(earlier));
      statements.add("INSERT OVERWRITE DIRECTORY '%s' USING parquet %s".formatted(output, select));
      List<String> command = new ArrayList<>();
      command.add(System.getProperty("java.home") + "/bin/java");
      command.addAll(
          List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
      command.addAll(List.of(ConnectClient.class.getName(), String.join(";", statements)));
      command.addAll(jars);
      ProcessBuilder client = new ProcessBuilder(command);
      return Outcome.of(
          driver,
          output,
          "SELECT * FROM parquet.`" + output + "`",
          () -> Shell.complete(client, Path.of("client-" + name + ".log").toAbsolutePath()));
    };
  }
}
