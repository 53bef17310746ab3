package dev.faro.tools.cluster;

import dev.faro.tools.launcher.Link;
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
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;

/**
 * One run of a command that compares shuffles. It owns an application for each variant, a log
 * folder that is kept, and a scratch folder that is deleted.
 */
public final class Comparison implements Closeable {
  private final Installation installed;
  private final ClusterSpec cluster;
  private final Path logs;
  private final Path scratch = Files.createTempDirectory("faro-");
  private final List<ShuffleService> services = new ArrayList<>();
  private final Map<ShuffleVariant, Application> applications = new LinkedHashMap<>();

  public Comparison(String name, Installation installed, ClusterSpec cluster) throws IOException {
    this.installed = installed;
    this.cluster = cluster;
    String time =
        LocalDateTime.now(ZoneId.systemDefault())
            .format(DateTimeFormatter.ofPattern("yyyyMMdd-HHmmss.SSS"));
    logs = installed.target().resolve("runs").resolve(name + "-" + time);
    // Delete in a shutdown hook, so that even an interrupted run leaves no copy of the user's data.
    Runtime.getRuntime()
        .addShutdownHook(new Thread(() -> FileUtils.deleteQuietly(scratch.toFile())));
  }

  public Path logs() {
    return logs;
  }

  /** Returns a folder that only this user can enter, and that is deleted when the JVM ends. */
  public Path scratch() {
    return scratch;
  }

  /** Runs a job in a separate application in local mode, which has ended when this returns. */
  public <T> T callInLocalMode(String label, Job<T> job) throws IOException {
    Map<String, String> settings =
        Map.of(
            "spark.master", "local[" + cluster.totalCores() + "]",
            "spark.driver.memory", (1024 + 256L * cluster.totalCores()) + "m");
    try (Application application = launch(label, settings, Optional.empty())) {
      return application.call(job);
    }
  }

  /**
   * Starts the variants' applications concurrently, and returns when all their executors are up.
   */
  public void start(List<ShuffleVariant> variants) throws IOException {
    List<String> names = variants.stream().map(ShuffleVariant::label).toList();
    System.err.println("Starting Spark for " + String.join(", ", names));
    ClusterSpec complete = cluster;
    if (cluster.isOnThisMachine() && "true".equals(cluster.conf().get(ShuffleService.ENABLED))) {
      ShuffleService service = new ShuffleService();
      services.add(service);
      complete = cluster.withDefaults(service.settings());
    }
    for (ShuffleVariant variant : variants) {
      Application application = launch(variant.label(), variant.settings(complete), cluster.link());
      applications.put(variant, application);
      application.submit(
          spark -> {
            spark.sparkContext().addSparkListener(new ExecutorLossListener(spark.sparkContext()));
            return ExecutorProbes.await(spark);
          });
    }
    for (Application application : applications.values()) {
      application.awaitJob();
    }
  }

  /** Returns the application of a variant that has been started. */
  public Application get(ShuffleVariant variant) {
    return Objects.requireNonNull(applications.get(variant));
  }

  /**
   * Returns the order in which the variants run in a round. It rotates, so that no variant always
   * goes first.
   */
  public List<ShuffleVariant> runOrder(int round) {
    List<ShuffleVariant> order = new ArrayList<>(applications.keySet());
    Collections.rotate(order, -round);
    return order;
  }

  private Application launch(String label, Map<String, String> settings, Optional<Link> link)
      throws IOException {
    return new Application(installed, label, settings, link, logs.resolve(label));
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(
        Stream.concat(applications.values().stream(), services.stream()).toArray(Closeable[]::new));
  }
}
