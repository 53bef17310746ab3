package dev.faro.it.yarn;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.apache.commons.lang3.reflect.MethodUtils.invokeMethod;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * The main class of a {@link YarnCluster}'s JVM. It runs Hadoop's {@code MiniYARNCluster} with one
 * NodeManager and the {@code yarn-site.xml} on the class path, until standard input closes.
 */
public final class ClusterMain {
  /**
   * A file in the working directory with a serialized list of {@link ContainerSummary}. It appears
   * once the cluster is up, and is kept current.
   */
  static final String CONTAINERS = "containers.ser";

  private ClusterMain() {}

  public static void main(String[] args) throws Exception {
    // YARN's threads would keep the JVM alive after a failure.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, failure) -> {
              failure.printStackTrace(System.err);
              Runtime.getRuntime().halt(1);
            });
    new Thread(ClusterMain::haltAtEndOfInput).start();

    Service cluster =
        Class.forName("org.apache.hadoop.yarn.server.MiniYARNCluster")
            .asSubclass(Service.class)
            .getConstructor(String.class, int.class, int.class, int.class)
            .newInstance("yarn", /* NodeManagers */ 1, /* local dirs */ 1, /* log dirs */ 1);
    cluster.init(new YarnConfiguration());
    cluster.start();

    ContainerWatcher watcher = new ContainerWatcher(invokeMethod(cluster, "getNodeManager", 0));
    while (true) {
      byte[] containers = SerializationUtils.serialize(new ArrayList<>(watcher.poll()));
      Path next = Files.write(Path.of(CONTAINERS + ".tmp"), containers);
      Files.move(next, Path.of(CONTAINERS), ATOMIC_MOVE);
      Thread.sleep(200);
    }
  }

  /** Keeps a test JVM that is killed from leaving the cluster running. */
  private static void haltAtEndOfInput() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      System.err.println("Cannot read standard input: " + e);
    }
    Runtime.getRuntime().halt(0);
  }
}
