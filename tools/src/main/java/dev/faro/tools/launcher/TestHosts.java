package dev.faro.tools.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;

/**
 * Runs the executors of a {@code local-cluster} as separate hosts, made of Linux namespaces.
 *
 * <p>The driver gets a network namespace with a bridge, the hub, and no route outside. Executors
 * start through a script that stands in for {@code java}, and that joins each to the hub by a veth
 * pair. The machine's own network is not touched, and the kernel removes each namespace with its
 * last process, so there is nothing to clean up.
 *
 * <p>Call {@link #putOnHub}, and give the application {@link #ISOLATION} and {@link
 * #EXECUTOR_JAVA_HOME}. To inject faults, a file {@code hold-ID} in the private {@code SPARK_HOME}
 * holds back an executor's start, and the variable {@code FARO_TEST_DISK} replaces its local
 * directories.
 */
public final class TestHosts {
  /** The driver's address on the hub. */
  public static final String HUB_ADDRESS = "10.77.0.1";

  /** The Spark setting that takes the name of an {@link Isolation}. */
  public static final String ISOLATION = "spark.executorEnv.FARO_TEST_HOSTS";

  /** The Spark setting that takes {@link #executorJavaHome}. */
  public static final String EXECUTOR_JAVA_HOME = "spark.executorEnv.JAVA_HOME";

  private static final Path INTERFACES = Path.of("/sys/class/net");

  private TestHosts() {}

  /** Throws a {@link CommandException} with the cause and the cure if this machine lacks a part. */
  public static void checkAvailable(Link link) throws IOException {
    Path scripts = Files.createTempDirectory("faro-hosts-");
    try {
      installScripts(scripts);
      ProcessBuilder command = new ProcessBuilder(scripts.resolve("check.sh").toString());
      setEnvironment(command.environment(), link);
      Process check = command.redirectErrorStream(true).start();
      String output = new String(check.getInputStream().readAllBytes(), UTF_8);
      if (check.onExit().join().exitValue() != 0) {
        throw new CommandException("cannot make test hosts: " + output.strip());
      }
    } finally {
      FileUtils.deleteQuietly(scripts.toFile());
    }
  }

  /** Makes a driver start on a hub of its own. Call it after the command's JDK is chosen. */
  public static void putOnHub(SubmitCommand command, Link link) throws IOException {
    Path scripts = Files.createDirectories(executorJavaHome(command.home()).resolve("bin"));
    installScripts(scripts);
    command.addWrapper(List.of("unshare", "--net", "--mount", scripts + "/hub.sh"));
    setEnvironment(command.environment(), link);
    command.environment().put("FARO_TEST_JAVA", command.javaHome() + "/bin/java");
  }

  /** Returns the folder, in a private {@code SPARK_HOME}, whose {@code bin/java} makes a host. */
  public static Path executorJavaHome(Path home) {
    return home.resolve("host");
  }

  /**
   * Returns the bytes that the driver and the live hosts have sent so far, each counted once. The
   * kernel counts one set of headers for each offloaded packet of up to 64 KiB. Call it in the
   * driver.
   */
  public static long bytesSent() throws IOException {
    long bytes = counter(INTERFACES.resolve("hub"), "tx_bytes");
    try (DirectoryStream<Path> ports = Files.newDirectoryStream(INTERFACES, "to[0-9]*")) {
      for (Path port : ports) {
        bytes += counter(port, "rx_bytes");
      }
    }
    return bytes;
  }

  private static long counter(Path device, String name) throws IOException {
    return Long.parseLong(Files.readString(device.resolve("statistics").resolve(name)).strip());
  }

  static void setEnvironment(Map<String, String> environment, Link link) {
    environment.put("SPARK_LOCAL_IP", HUB_ADDRESS);
    environment.put("SPARK_LOCAL_HOSTNAME", HUB_ADDRESS);
    link.addTo(environment);
  }

  static void installScripts(Path folder) throws IOException {
    for (String script : List.of("check.sh", "hub.sh", "link.sh", "delay.py")) {
      install(script, folder.resolve(script));
    }
    install("host.sh", folder.resolve("java"));
  }

  private static void install(String script, Path place) throws IOException {
    try (InputStream text = TestHosts.class.getResourceAsStream(script)) {
      Files.copy(text, place);
    }
    Files.setPosixFilePermissions(place, PosixFilePermissions.fromString("rwx------"));
  }
}
