package dev.faro.tools.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.tools.cli.CommandException;
import dev.faro.tools.launcher.DriverCall;
import dev.faro.tools.launcher.DriverCallException;
import dev.faro.tools.launcher.DriverProcess;
import dev.faro.tools.launcher.Isolation;
import dev.faro.tools.launcher.Link;
import dev.faro.tools.launcher.SubmitCommand;
import dev.faro.tools.launcher.TestHosts;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.commons.io.IOUtils;
import org.apache.spark.sql.SparkSession;

/**
 * One Spark application, with a driver JVM and executors of its own. The shuffle manager is fixed
 * for an application's life, so each shuffle variant needs its own to take turns on warm JVMs.
 */
public final class Application implements Closeable {
  private final String label;
  private final Path logs;
  private final DriverProcess driver;

  Application(
      Installation installed,
      String label,
      Map<String, String> settings,
      Optional<Link> link,
      Path logs)
      throws IOException {
    this.label = label;
    this.logs = logs;
    SubmitCommand command = command(installed, settings, logs);
    if (link.isPresent()) {
      TestHosts.putOnHub(command, link.get());
      command.addConf("spark.driver.host", TestHosts.HUB_ADDRESS);
      command.addConf(TestHosts.ISOLATION, Isolation.MACHINES.name());
      command.addConf(TestHosts.EXECUTOR_JAVA_HOME, TestHosts.executorJavaHome(logs).toString());
    }
    try {
      driver = DriverProcess.start(command, DriverProcess.NO_TIMEOUT);
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private static SubmitCommand command(Installation installed, Map<String, String> given, Path home)
      throws IOException {
    Map<String, String> settings = new TreeMap<>(given);
    // Faro's jar and RAPIDS' jar each hold a jucx, so the jar of the shuffle in use must be first.
    boolean faro = ShuffleVariant.FARO_MANAGER.equals(given.get("spark.shuffle.manager"));
    for (String key : List.of("spark.driver.extraClassPath", "spark.executor.extraClassPath")) {
      String jars = installed.faroJar() + ":" + installed.toolsJar();
      settings.merge(key, jars, (theirs, ours) -> faro ? ours + ":" + theirs : theirs + ":" + ours);
    }
    settings.putIfAbsent("spark.ui.enabled", "false");
    settings.putIfAbsent("spark.sql.warehouse.dir", home.resolve("warehouse").toString());

    String logging = IOUtils.toString(Application.class.getResource("log4j2.properties"), UTF_8);
    SubmitCommand command = new SubmitCommand(installed.sparkHome().resolve("jars"), home, logging);
    settings.forEach(command::addConf);
    if (settings.getOrDefault(ClusterSpec.MASTER, "local").startsWith("local")) {
      // Every JVM is on this machine, so none has a reason to listen on the network.
      command.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
      if ("UCX".equals(settings.get("spark.rapids.shuffle.mode"))) {
        command.environment().put("UCX_NET_DEVICES", "lo");
      }
    }
    if (settings.containsKey("spark.local.dir")) {
      // Spark prefers this variable to the setting.
      command.environment().remove("SPARK_LOCAL_DIRS");
    }
    return command;
  }

  /** Runs a job in the driver and returns its result. */
  public <T> T call(Job<T> job) throws IOException {
    try {
      return driver.call(withSession(job), DriverProcess.NO_TIMEOUT);
    } catch (IOException | DriverCallException e) {
      throw failure(e);
    }
  }

  /** Starts a job without waiting for it. {@link #awaitJob} must follow. */
  void submit(Job<?> job) throws IOException {
    try {
      driver.submit(withSession(job));
    } catch (IOException e) {
      throw failure(e);
    }
  }

  void awaitJob() throws IOException {
    try {
      driver.awaitResult(DriverProcess.NO_TIMEOUT);
    } catch (IOException | DriverCallException e) {
      throw failure(e);
    }
  }

  private static <T> DriverCall<T> withSession(Job<T> job) {
    return () -> job.run(SparkSession.builder().getOrCreate());
  }

  /** Returns Faro's counters since the application began, summed over its JVMs. */
  public Map<String, Long> counters() throws IOException {
    return call(MetricsCollector::totals);
  }

  /** Returns the warnings that Faro has logged in the driver and in the executors. */
  public List<String> warnings() throws IOException {
    return RunLogs.faroWarnings(logs);
  }

  private CommandException failure(Exception cause) throws IOException {
    StringBuilder message = new StringBuilder().append(cause.getMessage());
    warnings().forEach(warning -> message.append('\n').append(warning));
    return new CommandException(message + "\nLogs of the " + label + " run: " + logs, cause);
  }

  @Override
  public void close() throws IOException {
    driver.close();
  }
}
