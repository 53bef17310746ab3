package dev.faro.tools.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Does the work of {@code spark-submit}, which a Spark from Maven does not have. */
final class SubmitCommand {
  private SubmitCommand() {}

  /**
   * Returns the command that starts {@link DriverMain}.
   *
   * @param home becomes the application's SPARK_HOME. Executors write their logs there, so the real
   *     one may be read-only, and its defaults do not reach the run
   */
  static ProcessBuilder build(
      Installation installed, Map<String, String> given, Path home, Path socket)
      throws IOException {
    Path conf = Files.createDirectories(home.resolve("conf"));
    Files.createSymbolicLink(home.resolve("jars"), installed.sparkHome().resolve("jars"));
    try (InputStream logging = SubmitCommand.class.getResourceAsStream("log4j2.properties")) {
      Files.copy(logging, conf.resolve("log4j2.properties"));
    }

    Map<String, String> settings = new TreeMap<>(given);
    // Faro and RAPIDS each hold a jucx, and each contender must run on its own.
    boolean faro = Contender.FARO_MANAGER.equals(given.get("spark.shuffle.manager"));
    for (String key : List.of("spark.driver.extraClassPath", "spark.executor.extraClassPath")) {
      String jars = installed.faroJar() + ":" + installed.toolsJar();
      settings.merge(key, jars, (theirs, ours) -> faro ? ours + ":" + theirs : theirs + ":" + ours);
    }
    settings.putIfAbsent("spark.ui.enabled", "false");
    settings.putIfAbsent("spark.sql.warehouse.dir", home.resolve("warehouse").toString());

    String javaHome = System.getProperty("java.home");
    List<String> words = new ArrayList<>();
    words.addAll(List.of(javaHome + "/bin/java", "-cp", home.resolve("jars") + "/*"));
    words.addAll(List.of("org.apache.spark.launcher.Main", "org.apache.spark.deploy.SparkSubmit"));
    settings.forEach((key, value) -> words.addAll(List.of("--conf", key + "=" + value)));
    words.addAll(
        List.of("--class", DriverMain.class.getName(), "spark-internal", socket.toString()));

    ProcessBuilder builder = new ProcessBuilder(words).redirectErrorStream(true);
    Map<String, String> environment = builder.environment();
    environment.put("JAVA_HOME", javaHome);
    environment.put("SPARK_HOME", home.toString());
    environment.put("SPARK_CONF_DIR", conf.toString());
    environment.put("SPARK_SCALA_VERSION", installed.scalaVersion());
    if (settings.getOrDefault(ClusterSpec.MASTER, "local").startsWith("local")) {
      // Every JVM is on this machine, so none has a reason to listen on the network.
      environment.put("SPARK_LOCAL_IP", "127.0.0.1");
      if ("UCX".equals(settings.get("spark.rapids.shuffle.mode"))) {
        environment.put("UCX_NET_DEVICES", "lo");
      }
    }
    if (settings.containsKey("spark.local.dir")) {
      environment.remove("SPARK_LOCAL_DIRS");
    }
    return builder.command(launcherOutput(builder));
  }

  /**
   * Spark's launcher prints a line of one NUL, then the JVM's command with a NUL after each word.
   */
  private static List<String> launcherOutput(ProcessBuilder launcher) throws IOException {
    try (InputStream output = launcher.start().getInputStream()) {
      String[] parts = new String(output.readAllBytes(), UTF_8).split("\0\n", 2);
      if (parts.length < 2) {
        throw new CommandException(
            "Spark's launcher failed: " + parts[0].lines().findFirst().orElse("no output"));
      }
      return List.of(parts[1].split("\0"));
    }
  }
}
