package dev.faro.it.harness;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A Spark release that the jar is tested on. Releases 4.0 to 4.2 need a profile such as -Pmatrix.
 */
public enum Spark {
  V3_5("3.5", "2.12"),
  /** The newest 3.5 that RAPIDS supports. Only -Prapids lays it out. */
  V3_5_9("3.5.9", "2.13"),
  V4_0("4.0", "2.13"),
  V4_1("4.1", "2.13"),
  V4_2("4.2", "2.13"),
  V4_3("4.3", "2.13");

  /**
   * Starting a JVM is most of a test's cost, so each release keeps its drivers: one for the
   * standard cluster, and others that take setups in turn.
   */
  private static final Map<String, ReusableDriver> DRIVERS = new HashMap<>();

  /** The role of the driver that keeps the shared cluster with default settings. */
  static final String STANDARD = "standard";

  /** The role of the driver that runs all other setups, with Faro on its class path. */
  static final String OTHERS = "others";

  /** The role of a driver that serves one test. */
  static final String ALONE = "alone";

  /** The role of a driver in private namespaces, with a network bridge for its executors. */
  static final String HUB = "hub";

  public final String version;
  public final String scalaVersion;

  Spark(String version, String scalaVersion) {
    this.version = version;
    this.scalaVersion = scalaVersion;
  }

  /** Returns the shared cluster with default settings, where any fallback is an error. */
  public Application standard() {
    return driver(STANDARD).application(Setup.cluster("standard").required());
  }

  /** Returns an application with this setup. It lasts until another setup is asked for. */
  public Application with(Setup setup) {
    return driver(OTHERS).application(setup);
  }

  /**
   * Like {@link #with}, with the driver in private network and mount namespaces. The hub is a
   * network bridge there, which executors isolated by {@link Hosts} join. Shared memory has 64 MiB,
   * and the folder {@code scratch/tiny} 48 MiB.
   */
  public Application onHub(Setup setup) {
    Hosts.assumeNamespaces();
    return driver(HUB).application(setup.set("spark.driver.host", Hosts.HUB_ADDRESS));
  }

  /** Returns an application on Spark's own sort shuffle, to compare with. */
  public Application stock() {
    return with(Setup.local("stock").set("spark.shuffle.manager", "sort"));
  }

  /** Runs a test on a driver and executors of its own, on some JDK, and then ends them. */
  public void alone(Jdk jdk, Setup setup, Consumer<Application> test) {
    ReusableDriver process = new ReusableDriver(this, jdk, ALONE);
    try {
      test.accept(process.application(setup));
    } finally {
      process.kill();
    }
  }

  /** Like {@link #onHub}, on a driver of its own that ends with the test. */
  public <T> T aloneOnHub(Setup setup, Function<Application, T> test) {
    Hosts.assumeNamespaces();
    ReusableDriver process = new ReusableDriver(this, Jdk.current(), HUB);
    try {
      return test.apply(process.application(setup.set("spark.driver.host", Hosts.HUB_ADDRESS)));
    } finally {
      process.kill();
    }
  }

  public Path jars() {
    return Suite.path("spark.home." + version).resolve("jars");
  }

  /** From 4.0 on, executors fetch {@code --jars} before they build the shuffle manager. */
  boolean needsExecutorClassPath() {
    return version.startsWith("3.");
  }

  private ReusableDriver driver(String role) {
    return DRIVERS.compute(
        this + role,
        (key, last) ->
            last != null && last.isAlive() ? last : new ReusableDriver(this, Jdk.current(), role));
  }

  @Override
  public String toString() {
    return "Spark " + version;
  }
}
