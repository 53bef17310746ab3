package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** Executors in containers that share an IPC namespace, and do not see each other's processes. */
class SharedIpcIT {
  @OnSpark(quick = {})
  void getsWorkOnASharedNetwork(Spark spark) {
    check(spark, Hosts.SHARED_IPC, 1);
  }

  @OnSpark(quick = {})
  void getsWorkOnSeparateNetworks(Spark spark) {
    check(spark, Hosts.WIRED_SHARED_IPC, 2);
  }

  private static void check(Spark spark, Hosts hosts, int networks) {
    Machine.assumeUcx();
    Application application = spark.onHub(hosts.run(Setup.cluster(hosts.name()).required()));

    Run<?> run = Pairs.mebibytes(16, 4).checkOnEachExecutor(application);

    run.assertFetchedByGet();
    run.assertCounter("fallback.peers").isZero();
    run.assertCounter("read.bytes.ucx.tcp").isEqualTo(run.counters().get("read.bytes.ucx"));
    assertThat(namespaces(application, "ipc")).hasSize(1);
    assertThat(namespaces(application, "pid")).hasSize(2);
    assertThat(namespaces(application, "net")).hasSize(networks);
  }

  private static Set<String> namespaces(Application application, String kind) {
    return application.call(
        driver ->
            Set.copyOf(
                driver
                    .onEachExecutor(
                        () -> Files.readSymbolicLink(Path.of("/proc/self/ns", kind)).toString())
                    .values()));
  }
}
