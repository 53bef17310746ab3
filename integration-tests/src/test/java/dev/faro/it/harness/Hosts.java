package dev.faro.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** The Linux namespaces that isolate the executors of {@link Spark#onHub} from each other. */
public enum Hosts {
  /** Each has its own network namespace and boot id, and so is another host. */
  APART,
  /** Each has its own network namespace, and they still share memory. */
  WIRED,
  /** Each has its own PID and IPC namespaces, 64 MiB of shared memory and 64 KiB to lock. */
  CONTAINERS,
  /** Each has its own PID namespace, as pods have with hostIPC and hostNetwork but no hostPID. */
  SHARED_IPC,
  /** Each has its own PID and network namespaces, as pods have with hostIPC alone. */
  WIRED_SHARED_IPC;

  /** The driver's address on the bridge, in a network namespace with no route outside. */
  static final String HUB_ADDRESS = "10.77.0.1";

  public Setup run(Setup setup) {
    return setup.set("spark.executorEnv.FARO_TEST_HOSTS", name()).withFaroInSight();
  }

  /** Cuts or restores the network link of an executor. Call it in the driver. */
  public static void setLink(String executor, boolean up) {
    Shell.attempt("ip", "link", "set", "dev", "to" + executor, up ? "up" : "down");
  }

  static void assumeNamespaces() {
    assumeTrue(
        Shell.attempt(
            "unshare", "--net", "--mount", "ip", "link", "add", "name", "hub", "type", "bridge"),
        "making network namespaces needs root and iproute2");
  }
}
