package dev.faro.it.yarn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.harness.Await;
import dev.faro.it.harness.Jdk;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Suite;
import dev.faro.tools.launcher.ProcessTrees;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.SerializationUtils;

/**
 * A ResourceManager and one NodeManager with Spark's shuffle service. They know nothing of Faro.
 *
 * <p>The shuffle service always binds every interface, so the cluster has a network namespace with
 * only loopback. It also has a PID namespace, so that no container outlives it.
 */
final class YarnCluster implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  /** Runs its arguments in new namespaces. The shell stays as process 1, to reap orphans. */
  private static final String ISOLATE =
      """
      exec unshare --net --uts --pid --fork --kill-child --mount-proc bash -ec '
        ip link set dev lo up
        mount -t sysfs sysfs /sys
        echo localhost >/proc/sys/kernel/hostname
        "$@"
        exit' bash "$@"
      """;

  private final Path root;
  private final Process process;

  YarnCluster() throws IOException {
    assumeTrue(
        Shell.attempt("bash", "-c", ISOLATE, "bash", "true"),
        "making network namespaces needs root and iproute2");
    root = Suite.newLogFolder("yarn");
    System.out.println("YARN logs to " + root);
    Files.createDirectory(confFolder());
    for (String name : List.of("yarn-site.xml", "log4j2.properties")) {
      try (InputStream text = YarnCluster.class.getResourceAsStream(name)) {
        Files.copy(text, confFolder().resolve(name));
      }
    }
    process = start();
    try {
      Await.until(
          "YARN is up",
          PATIENCE,
          () -> Files.exists(root.resolve(ClusterMain.CONTAINERS)) || !process.isAlive(),
          done -> done);
      assertThat(process.isAlive()).as("YARN is running; see %s", root).isTrue();
    } catch (AssertionError e) {
      close();
      throw e;
    }
  }

  private Process start() throws IOException {
    Path testClasses =
        FileUtils.toFile(ClusterMain.class.getProtectionDomain().getCodeSource().getLocation())
            .toPath();
    String classPath =
        "%s:%s:%s/*".formatted(confFolder(), testClasses, Suite.path("yarn.jars.cluster"));
    List<String> command = new ArrayList<>(List.of("bash", "-c", ISOLATE, "bash"));
    command.addAll(List.of(Jdk.current().home() + "/bin/java", "-cp", classPath));
    command.addAll(List.of("-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    // Guice, in the daemons' web applications, needs this.
    command.add("--add-opens=java.base/java.lang=ALL-UNNAMED");
    command.add(ClusterMain.class.getName());
    return inEnvironment(command)
        .directory(root.toFile())
        .redirectErrorStream(true)
        .redirectOutput(root.resolve("yarn.log").toFile())
        .start();
  }

  /** Returns a command that runs on the cluster's network, with its Hadoop configuration. */
  ProcessBuilder clientCommand(List<String> words) {
    List<String> command =
        new ArrayList<>(List.of("nsenter", "--net", "--uts", "--target", "" + process.pid()));
    command.addAll(words);
    return inEnvironment(command);
  }

  private ProcessBuilder inEnvironment(List<String> command) {
    ProcessBuilder builder = new ProcessBuilder(command);
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.matches("(UCX|SPARK|HADOOP|YARN)_.*"));
    environment.put("JAVA_HOME", Jdk.current().home().toString());
    environment.put("HADOOP_CONF_DIR", confFolder().toString());
    environment.put("SPARK_LOCAL_IP", "127.0.0.1");
    return builder;
  }

  /** Waits until no container runs, and returns all that ever ran, oldest first. */
  List<ContainerSummary> awaitContainers() {
    return Await.until(
        "all containers have ended",
        PATIENCE,
        this::containers,
        all -> all.stream().allMatch(ContainerSummary::isComplete));
  }

  private List<ContainerSummary> containers() {
    try {
      return SerializationUtils.deserialize(
          Files.readAllBytes(root.resolve(ClusterMain.CONTAINERS)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Path logFolder() {
    return root;
  }

  Path confFolder() {
    return root.resolve("conf");
  }

  /** Ends the daemons and any container, and deletes the NodeManager's local directory. */
  @Override
  public void close() throws IOException {
    ProcessTrees.kill(process);
    try (Stream<Path> localDirs =
        Files.find(root, 6, (path, any) -> path.getFileName().toString().contains("-localDir-"))) {
      localDirs.toList().forEach(folder -> FileUtils.deleteQuietly(folder.toFile()));
    }
  }
}
