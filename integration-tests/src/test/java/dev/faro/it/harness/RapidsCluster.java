package dev.faro.it.harness;

import java.nio.file.Path;
import java.util.List;

/** A driver and executors of their own that have RAPIDS' jar. Closing it frees their GPU memory. */
public final class RapidsCluster implements AutoCloseable {
  private final ReusableDriver process;
  private final Application application;

  private RapidsCluster(Spark spark, Setup setup, Submission submission) {
    process = new ReusableDriver(spark, Jdk.current(), Spark.OTHERS, submission);
    try {
      application = process.application(setup);
    } catch (RuntimeException | Error e) {
      process.kill();
      throw e;
    }
  }

  /** RAPIDS is on every JVM's class path, as on a platform that has it installed. */
  public static RapidsCluster installed(Spark spark, Setup setup) {
    Submission usual = SparkHome.usualSubmission(spark, Spark.OTHERS);
    return new RapidsCluster(
        spark,
        setup,
        new Submission(
            withRapids(usual.driverClassPath()),
            withRapids(usual.executorClassPath()),
            usual.options(),
            usual.program()));
  }

  /** Both jars come by {@code --jars}, as in the README. */
  public static RapidsCluster submitted(Spark spark, Setup setup) {
    Submission usual = SparkHome.usualSubmission(spark, Spark.STANDARD);
    List<String> options = List.of("--jars", jar() + "," + Suite.path("faro.jar"));
    return new RapidsCluster(
        spark,
        setup,
        new Submission(
            usual.driverClassPath(), usual.executorClassPath(), options, usual.program()));
  }

  /** Returns the jar that the build has fetched. */
  public static Path jar() {
    return Suite.path("faro.target").resolve("rapids/rapids-4-spark_2.13.jar");
  }

  private static List<String> withRapids(List<String> classPath) {
    return List.of(String.join(":", classPath), jar().toString());
  }

  public Application application() {
    return application;
  }

  @Override
  public void close() {
    process.kill();
  }
}
