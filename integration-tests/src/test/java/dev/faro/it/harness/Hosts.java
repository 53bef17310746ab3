package dev.faro.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.tools.launcher.Isolation;
import dev.faro.tools.launcher.TestHosts;

/** The {@link Isolation}s that tests give the executors of {@link Spark#onHub}. */
public enum Hosts {
  APART(Isolation.APART),
  WIRED(Isolation.WIRED),
  CONTAINERS(Isolation.CONTAINERS),
  SHARED_IPC(Isolation.SHARED_IPC),
  WIRED_SHARED_IPC(Isolation.WIRED_SHARED_IPC);

  static final String HUB_ADDRESS = TestHosts.HUB_ADDRESS;

  private final Isolation isolation;

  Hosts(Isolation isolation) {
    this.isolation = isolation;
  }

  public Setup run(Setup setup) {
    return setup.set(TestHosts.ISOLATION, isolation.name()).withFaroInSight();
  }

  /** Cuts or restores the network link of an executor. Call it in the driver. */
  public static void setLink(String executor, boolean up) {
    Shell.attempt("ip", "link", "set", "dev", "to" + executor, up ? "up" : "down");
  }

  /** Skips the rest of a test where network namespaces cannot be made. */
  public static void assumeNamespaces() {
    assumeTrue(
        Shell.attempt(
            "unshare", "--net", "--mount", "ip", "link", "add", "name", "hub", "type", "bridge"),
        "making network namespaces needs root and iproute2");
  }
}
