package dev.faro.it.harness;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.tools.launcher.ProcessTrees;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Spark's history server, on loopback. */
public final class HistoryServer implements AutoCloseable {
  private final Process process;
  private final String address;

  /** {@code settings} are of the form KEY=VALUE. */
  public HistoryServer(Spark spark, boolean withFaro, Path eventLogs, String... settings)
      throws IOException {
    int port = Http.freePort();
    address = "http://127.0.0.1:" + port;
    Path folder = Suite.newLogFolder("history-" + spark.version);
    Path logConfig = Files.writeString(folder.resolve("log4j2.properties"), SparkHome.LOG_CONFIG);
    List<String> command = new ArrayList<>(List.of(Jdk.current().tool("java")));
    command.addAll(SparkHome.SHORT_LIVED);
    command.add("-Dlog4j2.configurationFile=" + logConfig);
    command.add("-Dspark.history.ui.port=" + port);
    command.add("-Dspark.history.fs.logDirectory=" + eventLogs);
    Stream.of(settings).forEach(setting -> command.add("-D" + setting));
    command.add("-cp");
    command.add(spark.jars() + "/*" + (withFaro ? ":" + Suite.path("faro.jar") : ""));
    command.add("org.apache.spark.deploy.history.HistoryServer");
    process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("server.log").toFile())
            .start();
  }

  /** Returns the address of an application's UI, once the server has found its log. */
  public String uiOf(String applicationId) {
    return uiOf(address, applicationId);
  }

  /** The same for any history server. */
  public static String uiOf(String server, String applicationId) {
    Await.until(
        "the history server lists " + applicationId,
        Duration.ofMinutes(2),
        () -> Http.getOrEmpty(server + "/api/v1/applications"),
        list -> list.contains(applicationId));
    return server + "/history/" + applicationId;
  }

  /** Lets the server close its store. */
  @Override
  public void close() {
    process.destroy();
    var unused = process.onExit().completeOnTimeout(process, 30, SECONDS).join();
    ProcessTrees.kill(process);
  }
}
