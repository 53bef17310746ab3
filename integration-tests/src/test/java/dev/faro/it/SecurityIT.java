package dev.faro.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.Hosts;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Spark;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** UCX checks no peer and encrypts nothing, so where Spark does, UCX stays within each host. */
class SecurityIT {
  private static final String TRUSTED_NETWORK = "spark.shuffle.faro.trustedNetwork";
  private static final String MARKER = "a secret that must not be seen ";
  private static final Pairs MARKED =
      new Pairs(4, 2048, 4, key -> MARKER.repeat(128).getBytes(UTF_8), true);

  private static Setup plain(String name) {
    return Setup.cluster(name).faro("host.size", "4m").set("spark.shuffle.compress", "false");
  }

  private static Setup authenticated(String name) {
    return plain(name)
        .set("spark.authenticate", "true")
        .set("spark.authenticate.secret", "only for this test");
  }

  @OnSpark(quick = {})
  void oneHostKeepsItsGetsAndOpensNoPort(Spark spark) {
    Application application =
        spark.with(
            authenticated("authenticated").required().set("spark.executorEnv.UCX_TLS", "all"));
    Map<String, List<InetSocketAddress>> sparksOwn = application.listeners();

    MARKED.check(application).assertFetchedByGet();

    assertThat(application.listeners()).as("ports after the shuffle").isEqualTo(sparksOwn);
    if (Machine.expectsUcx()) {
      Application.EXECUTORS.forEach(
          executor -> application.logs().assertWarnedOnce(executor, TRUSTED_NETWORK));
    }
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = {})
  void networkEncryptionLeavesNoMarkerBetweenHosts(Spark spark) {
    Application application =
        spark.onHub(
            Hosts.APART.run(
                authenticated("network-crypto").set("spark.network.crypto.enabled", "true")));

    assertThat(markerTravels(application, Run::assertFetchedBySparkTransport)).isFalse();
    Pairs.random(4, 500, 40, 100)
        .withJavaSerialization()
        .check(application)
        .assertFetchedBySparkTransport();
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V4_3)
  void ioEncryptionLeavesNoMarkerInFilesOrBetweenHosts(Spark spark) {
    Application application =
        spark.onHub(
            Hosts.APART.run(plain("io-encryption").set("spark.io.encryption.enabled", "true")));

    assertThat(markerTravels(application, Run::assertFetchedBySparkTransport)).isFalse();
    assertThat(application.blockFiles()).isNotEmpty().noneMatch(SecurityIT::holdsMarker);
    application.assertDropLeavesNothing();
  }

  // This also shows that the marker would be found.
  @OnSpark(quick = {})
  void aTrustedNetworkGetsUcxInThePortsThatItNames(Spark spark) {
    Machine.assumeUcx();
    Application application =
        spark.onHub(
            Hosts.APART.run(
                authenticated("trusted")
                    .required()
                    .set(TRUSTED_NETWORK, "true")
                    .faro("ucx.ports", "20100-20109")));
    Map<String, List<InetSocketAddress>> sparksOwn = application.listeners();

    assertThat(markerTravels(application, Run::assertFetchedByGet)).isTrue();

    assertThat(application.blockFiles()).anyMatch(SecurityIT::holdsMarker);
    application
        .listeners()
        .forEach(
            (executor, sockets) -> {
              assertThat(sockets)
                  .filteredOn(socket -> !sparksOwn.get(executor).contains(socket))
                  .isNotEmpty()
                  .allMatch(socket -> socket.getPort() / 10 == 2010);
              assertThat(application.logs().warnings(executor)).isEmpty();
            });
  }

  /** Shuffles marked records while all traffic on the test's own bridge is recorded. */
  private static boolean markerTravels(Application application, Consumer<Run<?>> assertRoute) {
    assumeTrue(Shell.attempt("tcpdump", "--version"), "tcpdump is not installed");
    Run<File> run =
        application.run(
            driver -> {
              File capture = new File("scratch/capture").getAbsoluteFile();
              Process tcpdump =
                  new ProcessBuilder(
                          "tcpdump", "-n", "-U", "-B", "65536", "-i", "hub", "-w", "-", "tcp")
                      .redirectOutput(capture)
                      .start();
              try {
                assertThat(tcpdump.errorReader().readLine()).contains("listening");
                assertThat(Pairs.digest(MARKED.shuffle(driver))).isEqualTo(MARKED.expected());
                Await.until("blocks are in the capture", capture::length, bytes -> bytes > 4 << 20);
              } finally {
                tcpdump.destroy();
              }
              return capture;
            });
    assertRoute.accept(run);
    run.assertCounter("write.bytes.disk").isPositive();
    return holdsMarker(run.value());
  }

  private static boolean holdsMarker(File file) {
    try {
      return Files.readString(file.toPath(), StandardCharsets.ISO_8859_1).contains(MARKER);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
