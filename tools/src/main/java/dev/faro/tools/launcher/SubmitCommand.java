package dev.faro.tools.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/**
 * The {@code spark-submit} command that starts {@link DriverMain}. It does the work of that script
 * itself, because a Spark from Maven has only jars. The tools jar must be on the driver's class
 * path or inside the application's jar.
 */
public final class SubmitCommand {
  /** Tells {@code spark-submit} that the main class is on the class path and in no other jar. */
  public static final String NO_APPLICATION_JAR = "spark-internal";

  /** The file, in the private {@code SPARK_HOME}, that gets all the driver's output. */
  public static final String DRIVER_LOG = "driver.log";

  private final Path home;
  private final String scalaVersion;
  private final ProcessBuilder builder = new ProcessBuilder().redirectErrorStream(true);
  private final List<String> options = new ArrayList<>();
  private Path javaHome = Path.of(System.getProperty("java.home"));
  private String applicationJar = NO_APPLICATION_JAR;
  private final List<String> wrapper = new ArrayList<>();

  /**
   * Lays out a private {@code SPARK_HOME}. Executors write their logs there, so the installed Spark
   * may be read-only, and its {@code spark-defaults.conf} does not affect the run.
   *
   * @param sparkJars the {@code jars} folder of the installed Spark
   * @param home the folder that becomes the private {@code SPARK_HOME}
   * @param log4jProperties the text of {@code log4j2.properties} for the driver and the executors
   */
  public SubmitCommand(Path sparkJars, Path home, String log4jProperties) throws IOException {
    this.home = home;
    scalaVersion = scalaVersion(sparkJars);
    Path conf = Files.createDirectories(home.resolve("conf"));
    Files.writeString(conf.resolve("log4j2.properties"), log4jProperties);
    Files.createSymbolicLink(home.resolve("jars"), sparkJars);
  }

  /** Adds options of {@code spark-submit}. */
  public void addOptions(List<String> words) {
    options.addAll(words);
  }

  public void addConf(String key, String value) {
    addOptions(List.of("--conf", key + "=" + value));
  }

  public void setApplicationJar(String path) {
    applicationJar = path;
  }

  /** Selects the JDK of the driver and the executors, which is this JVM's by default. */
  public void setJavaHome(Path javaHome) {
    this.javaHome = javaHome;
  }

  /** Sets the driver's working directory, which is this JVM's by default. */
  public void setWorkingDirectory(Path directory) {
    builder.directory(directory.toFile());
  }

  /**
   * Adds words to put before the driver's {@code java} command, such as {@code unshare --net}. The
   * wrapper that is added first runs first.
   */
  public void addWrapper(List<String> words) {
    wrapper.addAll(words);
  }

  Path home() {
    return home;
  }

  Path javaHome() {
    return javaHome;
  }

  /** Returns the driver's environment for editing. It starts as a copy of this JVM's. */
  public Map<String, String> environment() {
    return builder.environment();
  }

  /** Starts the driver, which connects back to {@code socket}. Call it once. */
  Process start(Path socket) throws IOException {
    environment().put("JAVA_HOME", javaHome.toString());
    environment().put("SPARK_HOME", home.toString());
    environment().put("SPARK_CONF_DIR", home.resolve("conf").toString());
    environment().put("SPARK_SCALA_VERSION", scalaVersion);
    List<String> command = new ArrayList<>(wrapper);
    command.addAll(driverCommand(socket));
    return builder.command(command).redirectOutput(home.resolve(DRIVER_LOG).toFile()).start();
  }

  /** Asks Spark's own launcher for the {@code java} command, as {@code spark-class} does. */
  private List<String> driverCommand(Path socket) throws IOException {
    List<String> words = new ArrayList<>();
    words.addAll(List.of(javaHome + "/bin/java", "-cp", home.resolve("jars") + "/*"));
    words.addAll(List.of("org.apache.spark.launcher.Main", "org.apache.spark.deploy.SparkSubmit"));
    words.addAll(options);
    words.addAll(List.of("--class", DriverMain.class.getName(), applicationJar, socket.toString()));
    try (InputStream output = builder.command(words).start().getInputStream()) {
      // The launcher prints a line of one NUL, and then the command with a NUL after each word.
      String[] parts = new String(output.readAllBytes(), UTF_8).split("\0\n", 2);
      if (parts.length < 2) {
        throw new CommandException(
            "Spark's launcher failed: " + parts[0].lines().findFirst().orElse("no output"));
      }
      return List.of(parts[1].split("\0"));
    }
  }

  /** Reads the Scala version from a jar's name. Spark's launcher expects a script to supply it. */
  private static String scalaVersion(Path sparkJars) throws IOException {
    try (DirectoryStream<Path> found = Files.newDirectoryStream(sparkJars, "spark-core_*.jar")) {
      Iterator<Path> core = found.iterator();
      if (!core.hasNext()) {
        throw new CommandException(sparkJars + " holds no spark-core jar; check SPARK_HOME");
      }
      return core.next().getFileName().toString().replaceAll("spark-core_([0-9.]+)-.*", "$1");
    }
  }
}
