package dev.faro.it.yarn;

import dev.faro.it.harness.Job;
import dev.faro.it.harness.JobJar;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;

/**
 * A {@code SPARK_HOME} with Faro among its jars, from which one job is submitted to YARN. It lies
 * among the cluster's logs, and keeps {@code submit.log} and {@code containers.txt}.
 */
final class SparkClient {
  /** A job's value, and the containers that YARN ran for it. */
  record Result<T>(T value, List<ContainerSummary> containers) {
    List<ContainerSummary> executors() {
      return containers.stream().filter(container -> !container.isApplicationMaster()).toList();
    }
  }

  /**
   * Does the work of {@code spark-submit}, which a Spark from Maven lacks. Spark's launcher prints
   * a line of one NUL, and then the command with a NUL after each word.
   */
  private static final String SPARK_SUBMIT =
      """
      set -o pipefail
      "$JAVA_HOME/bin/java" -cp "$SPARK_HOME/jars/*" org.apache.spark.launcher.Main \
        org.apache.spark.deploy.SparkSubmit "$@" | tail -n +2 | xargs -0 env
      """;

  /** Keeps Spark on loopback, and turns off the retries that would hide a failure. */
  private static final String TEST_SETTINGS =
      """
      spark.executorEnv.SPARK_LOCAL_IP 127.0.0.1
      spark.yarn.appMasterEnv.SPARK_LOCAL_IP 127.0.0.1
      spark.ui.enabled false
      spark.task.maxFailures 1
      spark.yarn.maxAppAttempts 1
      """;

  /** Speeds up the start of every JVM but the executors', whose memory is under test. */
  private static final String QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";

  private final YarnCluster cluster;
  private final Path home;
  private final String scalaVersion;

  SparkClient(Spark spark, YarnCluster cluster) throws IOException {
    this.cluster = cluster;
    home = Files.createTempDirectory(cluster.logFolder(), "spark-" + spark.version + "-");
    scalaVersion = spark.scalaVersion;
    Path jars = Files.createDirectory(home.resolve("jars"));
    try (Stream<Path> sparks = Files.list(Suite.path("yarn.jars." + spark.version))) {
      for (Path jar : Stream.concat(sparks, Stream.of(Suite.path("faro.jar"))).toList()) {
        Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
      }
    }
    Path conf = Files.createDirectory(home.resolve("conf"));
    Files.copy(
        cluster.confFolder().resolve("log4j2.properties"), conf.resolve("log4j2.properties"));
  }

  /**
   * Runs a job to its end, and fails if {@code spark-submit} does.
   *
   * @param settings lines of {@code spark-defaults.conf}
   */
  <T extends Serializable> Result<T> submit(String deployMode, String settings, Job<T> job)
      throws IOException {
    Files.writeString(
        home.resolve("conf/spark-defaults.conf"),
        String.join(
            "\n",
            settings,
            TEST_SETTINGS,
            "spark.driver.extraJavaOptions " + QUICK_START,
            "spark.yarn.am.extraJavaOptions " + QUICK_START,
            "spark.yarn.stagingDir " + home.resolve("staging"),
            "spark.local.dir " + home.resolve("scratch")));
    Path jar = home.resolve("job.jar");
    Path value = home.resolve("job-value.ser");
    var unused = new JobJar<>(jar, savingValue(job, value.toString()));

    ProcessBuilder command = cluster.clientCommand(List.of("bash", "-c", SPARK_SUBMIT, "bash"));
    command.command().addAll(List.of("--master", "yarn", "--deploy-mode", deployMode, "" + jar));
    command.environment().put("SPARK_HOME", home.toString());
    command.environment().put("SPARK_SCALA_VERSION", scalaVersion);
    command.environment().put("SPARK_SUBMIT_OPTS", QUICK_START);
    int earlier = cluster.awaitContainers().size();
    Shell.complete(command.directory(home.toFile()), home.resolve("submit.log"));

    List<ContainerSummary> containers = cluster.awaitContainers().stream().skip(earlier).toList();
    Files.write(home.resolve("containers.txt"), containers.stream().map(Object::toString).toList());
    return new Result<>(SerializationUtils.deserialize(Files.readAllBytes(value)), containers);
  }

  /** In cluster mode YARN deletes the driver's working directory, where a job jar leaves values. */
  private static <T extends Serializable> Job<Void> savingValue(Job<T> job, String file) {
    return driver -> {
      Files.write(Path.of(file), SerializationUtils.serialize(job.run(driver)));
      return null;
    };
  }
}
