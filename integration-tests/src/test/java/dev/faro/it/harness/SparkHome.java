package dev.faro.it.harness;

import static java.util.stream.Collectors.joining;

import dev.faro.tools.launcher.DriverMain;
import dev.faro.tools.launcher.Link;
import dev.faro.tools.launcher.SubmitCommand;
import dev.faro.tools.launcher.TestHosts;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.filefilter.NameFileFilter;
import org.apache.commons.io.filefilter.NotFileFilter;
import org.apache.commons.io.filefilter.PrefixFileFilter;
import org.assertj.core.api.Assertions;
import org.opentest4j.TestAbortedException;

/**
 * A private {@code SPARK_HOME} for one driver JVM, so that all it leaves lies in one folder.
 *
 * <pre>
 * driver.log           every application of this driver, in order
 * SETUP/EXECUTOR/stderr  an executor's log, beside any crash report
 * threads-PID.txt      thread dumps, after a missed deadline
 * scratch/             Spark's local directories and temporary files; deleted at the end
 * </pre>
 */
final class SparkHome {
  static final String LOG_CONFIG =
      """
      appender.err.type = Console
      appender.err.name = err
      appender.err.target = SYSTEM_ERR
      appender.err.layout.type = PatternLayout
      appender.err.layout.pattern = %d{HH:mm:ss.SSS} %p %c %m%n%ex
      rootLogger.level = warn
      rootLogger.appenderRef.err.ref = err
      logger.faro.name = dev.faro
      logger.faro.level = info
      """;

  /** Options that speed up JVMs that end too soon to gain from the optimizing compiler. */
  static final List<String> SHORT_LIVED =
      List.of(
          "-XX:TieredStopAtLevel=1",
          "-XX:+UseSerialGC",
          // With the default size, loading Spark's classes causes several full collections.
          "-XX:MetaspaceSize=256m",
          // TieredStopAtLevel=1 cuts the code cache to 48 MiB, which SQL nearly fills.
          "-XX:ReservedCodeCacheSize=128m");

  private final Spark spark;
  private final Jdk jdk;
  private final String role;
  private final Submission submission;
  private final Path root;

  SparkHome(Spark spark, Jdk jdk, String role, Submission submission) throws IOException {
    this.spark = spark;
    this.jdk = jdk;
    this.role = role;
    this.submission = submission;
    root = Suite.newLogFolder("spark-" + spark.version + "-" + role);
    Files.createDirectories(root.resolve("scratch"));
  }

  /** Returns the command that starts this folder's driver. Call it once. */
  SubmitCommand submitCommand() throws IOException {
    SubmitCommand command = new SubmitCommand(spark.jars(), root, LOG_CONFIG);
    command.setJavaHome(jdk.home());
    command.setWorkingDirectory(root);
    command.setApplicationJar(submission.program());
    command.addOptions(submission.options());
    command.addConf("spark.driver.extraJavaOptions", quoted(jvmOptions()));
    if (!submission.driverClassPath().isEmpty()) {
      command.addConf(
          "spark.driver.extraClassPath", String.join(":", submission.driverClassPath()));
    }

    Map<String, String> environment = command.environment();
    environment.keySet().removeIf(name -> name.startsWith("UCX_") || name.startsWith("SPARK_"));
    environment.put("SPARK_LOCAL_IP", "127.0.0.1");
    if (role.equals(Spark.HUB)) {
      TestHosts.putOnHub(command, Link.UNSHAPED);
      Path smallDisks = root.resolve("small-disks.sh");
      FileUtils.copyURLToFile(SparkHome.class.getResource("small-disks.sh"), smallDisks.toFile());
      command.addWrapper(List.of("bash", smallDisks.toString()));
    }
    return command;
  }

  /** Joins JVM options for a Spark setting, in quotes because a path may hold spaces. */
  private static String quoted(List<String> options) {
    return options.stream().map(option -> '"' + option + '"').collect(joining(" "));
  }

  /** Finds the reports of JVMs that crashed. */
  List<File> crashReports() {
    return FileUtils.listFiles(
            root.toFile(),
            new PrefixFileFilter("hs_err"),
            new NotFileFilter(new NameFileFilter("scratch")))
        .stream()
        .toList();
  }

  /** Adds the settings that depend on this folder and this release. */
  Setup complete(Setup setup) {
    boolean apart = setup.settings().containsKey(TestHosts.ISOLATION);
    return (apart
            ? setup.set(TestHosts.EXECUTOR_JAVA_HOME, TestHosts.executorJavaHome(root).toString())
            : setup)
        .set("spark.local.dir", root.resolve("scratch").toString())
        .add("spark.executor.extraClassPath", ":", String.join(":", submission.executorClassPath()))
        .add("spark.executor.extraJavaOptions", " ", String.join(" ", jvmOptions()));
  }

  Logs logs(Setup setup, String applicationId, long driverLogStart) {
    Path executors = root.resolve("work").resolve(applicationId);
    try {
      if (setup.executors() > 0) {
        Files.deleteIfExists(root.resolve(setup.name()));
        Files.createSymbolicLink(root.resolve(setup.name()), root.relativize(executors));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Logs(driverLog(), driverLogStart, executors);
  }

  long driverLogSize() {
    return driverLog().toFile().length();
  }

  Process jstack(long pid) throws IOException {
    return new ProcessBuilder(jdk.tool("jstack"), String.valueOf(pid))
        .redirectOutput(root.resolve("threads-" + pid + ".txt").toFile())
        .start();
  }

  void deleteScratch() {
    FileUtils.deleteQuietly(root.resolve("scratch").toFile());
  }

  private Path driverLog() {
    return root.resolve(SubmitCommand.DRIVER_LOG);
  }

  private List<String> jvmOptions() {
    List<String> options = new ArrayList<>(List.of("-Djava.io.tmpdir=" + root.resolve("scratch")));
    if (!Suite.isLong()) {
      options.addAll(SHORT_LIVED);
      // Bytecode verification slows a JVM's start, so only the other roles keep it.
      if (role.equals(Spark.OTHERS) || role.equals(Spark.HUB)) {
        options.addAll(
            List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote"));
      }
    }
    return options;
  }

  /** Returns the class path that jobs need: the test classes and the libraries that they use. */
  static String testClassPath() {
    return Stream.of(SparkHome.class, Assertions.class, TestAbortedException.class)
        .map(type -> origin(type).toString())
        .collect(joining(":"));
  }

  /** Returns the jar or the folder that a class came from. */
  static Path origin(Class<?> type) {
    return FileUtils.toFile(type.getProtectionDomain().getCodeSource().getLocation()).toPath();
  }

  /**
   * Returns the class paths for a role. Most drivers get Faro on their class path, for jobs that
   * call its API. The standard and single-test drivers show that {@code --jars} is enough.
   */
  static Submission usualSubmission(Spark spark, String role) {
    String faro = Suite.path("faro.jar").toString();
    List<String> driver =
        new ArrayList<>(List.of(testClassPath(), origin(DriverMain.class).toString()));
    if (!role.equals(Spark.STANDARD) && !role.equals(Spark.ALONE)) {
      driver.add(faro);
    }
    return new Submission(
        driver,
        spark.needsExecutorClassPath() ? List.of(testClassPath(), faro) : List.of(testClassPath()),
        List.of("--jars", faro),
        SubmitCommand.NO_APPLICATION_JAR);
  }

  @Override
  public String toString() {
    return root.toString();
  }
}
