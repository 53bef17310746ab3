package dev.faro.it.harness;

import dev.faro.tools.launcher.ProcessTrees;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;

/** A distribution's standalone master and two workers of one core. It knows nothing of Faro. */
public final class Standalone implements AutoCloseable {
  private static final String HOST = "127.0.0.1";

  private final Path home;
  private final Jdk jdk;
  private final Path root;
  private final List<Process> daemons = new ArrayList<>();
  private int commands;

  public Standalone(Distribution distribution) throws IOException {
    home = distribution.home();
    jdk = Jdk.of(distribution.jdkVersion);
    root = Suite.newLogFolder("standalone-" + distribution.version);
    System.out.println(distribution + " logs to " + root);
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));

    int port = Http.freePort();
    String master = "spark://" + HOST + ":" + port;
    configure(master);
    start("master", "master.Master", "--port", String.valueOf(port));
    // A worker that comes too early waits many seconds before it tries again.
    Await.until("the master listens", Duration.ofMinutes(2), () -> listens(port), up -> up);
    for (String name : List.of("worker-0", "worker-1")) {
      String work = root.resolve(name).toString();
      start(name, "worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", work, master);
    }
  }

  /** Runs shell lines in a folder, as a user who has this Spark, and returns their output. */
  public String run(String lines, Path folder) throws IOException {
    Path log = nextLog();
    Shell.complete(inEnvironment(List.of("bash", "-ec", lines)).directory(folder.toFile()), log);
    return Files.readString(log);
  }

  /** Starts such lines, which run until the cluster is closed. */
  public void start(String lines, Path folder) throws IOException {
    startDaemon(List.of("bash", "-ec", lines), folder, nextLog());
  }

  /** Adds a line to {@code spark-defaults.conf}. */
  public void set(String key, String value) throws IOException {
    Files.writeString(
        root.resolve("conf/spark-defaults.conf"),
        key + " " + value + "\n",
        StandardOpenOption.APPEND);
  }

  private Path nextLog() {
    return root.resolve("command-" + ++commands + ".log");
  }

  private void configure(String master) throws IOException {
    Files.createDirectory(root.resolve("scratch"));
    Path conf = Files.createDirectory(root.resolve("conf"));
    Files.writeString(conf.resolve("log4j2.properties"), SparkHome.LOG_CONFIG);
    Files.writeString(
        conf.resolve("spark-defaults.conf"),
        """
        spark.master %s
        spark.master.rest.enabled false
        spark.driver.host %s
        spark.ui.enabled false
        spark.locality.wait 0
        spark.sql.shuffle.partitions 8
        spark.task.maxFailures 1
        """
            .formatted(master, HOST));
  }

  private void start(String name, String main, String... options) throws IOException {
    List<String> command = new ArrayList<>();
    command.addAll(List.of(home + "/bin/spark-class", "org.apache.spark.deploy." + main));
    command.addAll(List.of("--host", HOST, "--webui-port", "0"));
    command.addAll(List.of(options));
    startDaemon(command, root, root.resolve(name + ".log"));
  }

  private void startDaemon(List<String> command, Path folder, Path log) throws IOException {
    daemons.add(
        inEnvironment(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start());
  }

  private ProcessBuilder inEnvironment(List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.matches("(UCX_|SPARK_|PYSPARK_|PYTHON).*"));
    environment.merge("PATH", home + "/bin", (path, bin) -> bin + ":" + path);
    environment.put("JAVA_HOME", jdk.home().toString());
    environment.put("JAVA_TOOL_OPTIONS", String.join(" ", SparkHome.SHORT_LIVED));
    environment.put("PYSPARK_PYTHON", Conda.complete("python=3.11") + "/bin/python");
    environment.put("SPARK_HOME", home.toString());
    environment.put("SPARK_CONF_DIR", root.resolve("conf").toString());
    environment.put("SPARK_LOCAL_DIRS", root.resolve("scratch").toString());
    environment.put("SPARK_LOCAL_IP", HOST);
    return builder;
  }

  private static boolean listens(int port) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return socket.isConnected();
    } catch (IOException notYet) {
      return false;
    }
  }

  @Override
  public void close() {
    daemons.forEach(ProcessTrees::kill);
    FileUtils.deleteQuietly(root.resolve("scratch").toFile());
  }
}
