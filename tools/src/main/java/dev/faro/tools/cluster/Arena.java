package dev.faro.tools.cluster;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;

/** Owns one comparison's applications, their logs, which stay, and its scratch folder. */
public final class Arena implements Closeable {
  private final Installation installed;
  private final ClusterSpec cluster;
  private final Path logs;
  private final Path scratch = Files.createTempDirectory("faro-");
  private final List<ShuffleService> services = new ArrayList<>();
  private final Map<Contender, Application> applications = new LinkedHashMap<>();

  public Arena(String name, Installation installed, ClusterSpec cluster) throws IOException {
    this.installed = installed;
    this.cluster = cluster;
    String time =
        LocalDateTime.now(ZoneId.systemDefault())
            .format(DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss.SSS"));
    logs = installed.target().resolve("runs").resolve(name + "-" + time);
    // A hook, so that an interrupted run too leaves no copy of the user's data.
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(scratch.toFile())));
  }

  public Path logs() {
    return logs;
  }

  /** Returns a folder that only this user can enter, and that goes when the JVM ends. */
  public Path scratch() {
    return scratch;
  }

  /** Runs a job in a Spark of one JVM, which has ended when this returns. */
  public <T> T callAside(String label, Job<T> job) throws IOException {
    Map<String, String> settings =
        Map.of(
            "spark.master", "local[" + cluster.totalCores() + "]",
            "spark.driver.memory", (1024 + 256L * cluster.totalCores()) + "m");
    try (Application application = launch(label, settings)) {
      return application.call(job);
    }
  }

  /** Starts the contenders side by side, and returns when all their executors are up. */
  public void start(List<Contender> contenders) throws IOException {
    List<String> names = contenders.stream().map(Contender::label).toList();
    System.err.println("Starting Spark for " + String.join(", ", names));
    ClusterSpec complete = cluster;
    if (cluster.isOnThisMachine() && "true".equals(cluster.conf().get(ShuffleService.ENABLED))) {
      ShuffleService service = new ShuffleService();
      services.add(service);
      complete = cluster.withDefaults(service.settings());
    }
    for (Contender contender : contenders) {
      Application application = launch(contender.label(), contender.settings(complete));
      applications.put(contender, application);
      application.submit(
          spark -> {
            spark.sparkContext().addSparkListener(new LostExecutors(spark.sparkContext()));
            return Executors.await(spark);
          });
    }
    for (Application application : applications.values()) {
      application.awaitJob();
    }
  }

  /** Returns a contender that has been started. */
  public Application get(Contender contender) {
    return Objects.requireNonNull(applications.get(contender));
  }

  /** Returns the order of a round. It rotates, so that no contender always goes first. */
  public List<Contender> inTurn(int round) {
    List<Contender> order = new ArrayList<>(applications.keySet());
    Collections.rotate(order, -round);
    return order;
  }

  private Application launch(String label, Map<String, String> settings) throws IOException {
    return new Application(installed, label, settings, logs.resolve(label));
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(
        Stream.concat(applications.values().stream(), services.stream()).toArray(Closeable[]::new));
  }
}
