package dev.faro.it.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A Spark installation as a hosted platform has it: its {@code spark-defaults.conf} puts a library
 * of the platform's on both class paths. Jobs get two executors. It knows nothing of Faro.
 */
public final class Platform {
  private static final String LIBRARY = "platform-library.txt";

  /** Maven has only Spark's jars. This does what a distribution's scripts do with them. */
  private static final String SPARK_SUBMIT =
      """
      #!/usr/bin/env bash
      mapfile -d '' words < <(java -cp "$SPARK_HOME/jars/*" org.apache.spark.launcher.Main \\
        org.apache.spark.deploy.SparkSubmit "$@" | tail -n +2)
      exec "${words[@]}"
      """;

  private final Spark spark;
  private final Path home;

  public Platform(Spark spark) throws IOException {
    this.spark = spark;
    home = Suite.newLogFolder("platform-" + spark.version);
    System.out.println(spark + " logs to " + home);
    Path jars = directory("jars");
    try (Stream<Path> files = Files.list(spark.jars())) {
      for (Path jar : files.toList()) {
        Files.createSymbolicLink(jars.resolve(jar.getFileName()), jar);
      }
    }
    Files.setPosixFilePermissions(
        Files.writeString(directory("bin").resolve("spark-submit"), SPARK_SUBMIT),
        PosixFilePermissions.fromString("rwx------"));
    Files.writeString(directory("conf").resolve("log4j2.properties"), SparkHome.LOG_CONFIG);
    Files.createFile(directory("platform").resolve(LIBRARY));
    Files.writeString(
        defaults(),
        """
        spark.driver.extraClassPath   %1$s/platform
        spark.executor.extraClassPath %1$s/platform
        spark.master local-cluster[2,1,1024]
        spark.master.rest.enabled false
        spark.driver.host 127.0.0.1
        spark.ui.enabled false
        spark.locality.wait 0
        spark.task.maxFailures 1
        """
            .formatted(home));
  }

  /** Returns whether the platform's library is on the class path of the calling JVM. */
  public static boolean isOnClassPath() {
    return ClassLoader.getSystemResource(LIBRARY) != null;
  }

  public Path home() {
    return home;
  }

  public Path defaults() {
    return home.resolve("conf/spark-defaults.conf");
  }

  /** Runs shell lines in a folder, as a user of this platform. */
  public void run(String lines, Path folder) throws IOException {
    ProcessBuilder shell = new ProcessBuilder("bash", "-ec", lines).directory(folder.toFile());
    Path jdk = Jdk.current().home();
    Map<String, String> environment = shell.environment();
    environment.keySet().removeIf(name -> name.matches("(UCX_|SPARK_).*"));
    environment.merge("PATH", home + "/bin:" + jdk + "/bin", (path, bin) -> bin + ":" + path);
    environment.put("JAVA_HOME", jdk.toString());
    environment.put("JAVA_TOOL_OPTIONS", String.join(" ", SparkHome.SHORT_LIVED));
    environment.put("SPARK_HOME", home.toString());
    environment.put("SPARK_SCALA_VERSION", spark.scalaVersion);
    environment.put("SPARK_LOCAL_DIRS", directory("scratch").toString());
    environment.put("SPARK_LOCAL_IP", "127.0.0.1");
    Shell.complete(shell, home.resolve("submit.log"));
  }

  private Path directory(String name) throws IOException {
    return Files.createDirectories(home.resolve(name));
  }
}
