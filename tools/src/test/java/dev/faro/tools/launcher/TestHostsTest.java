package dev.faro.tools.launcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The scripts that make test hosts, with a shell script in place of the executor's JVM. */
class TestHostsTest {
  @TempDir Path folder;

  @BeforeEach
  void installScripts() throws IOException {
    TestHosts.installScripts(folder);
  }

  @Test
  void aRoundTripTakesTwiceTheDelay() throws IOException {
    // Nothing listens on the hub, so a connection is refused after one round trip.
    List<String> micros =
        onHost(
            new Link(0, 100_000),
            """
            start=$(date +%s%6N)
            (: </dev/tcp/10.77.0.1/9) 2>&1 | grep -q refused && echo $(($(date +%s%6N) - start))
            """);

    assertThat(Long.parseLong(micros.get(0))).isGreaterThanOrEqualTo(200_000);
  }

  @Test
  void aSlowLinkReportsTenGigabits() throws IOException {
    List<String> lines =
        onHost(new Link(10_000_000, 0), "cat /sys/class/net/eth0/speed; tc qdisc show dev eth0");

    assertThat(lines.get(0)).isEqualTo("10000");
    assertThat(lines.get(1)).contains("tbf", "rate 10Mbit");
  }

  @Test
  void aHostSharesNothingWithTheMachine() throws IOException {
    String probe =
        """
        readlink /proc/self/ns/{net,pid,ipc}
        stat -c %d /dev/shm
        cat /proc/sys/kernel/random/boot_id
        """;

    assertThat(onHost(Link.UNSHAPED, probe))
        .hasSize(5)
        .doesNotContainAnyElementsOf(outputOf(new ProcessBuilder("bash", "-c", probe)));
  }

  private List<String> onHost(Link link, String script) throws IOException {
    assumeTrue(
        outputOf(new ProcessBuilder("sh", "-c", "unshare --net tc qdisc >/dev/null")).isEmpty(),
        "making network namespaces needs root and iproute2");
    Path executor = Files.writeString(folder.resolve("executor"), "#!/bin/bash\n" + script);
    assertThat(executor.toFile().setExecutable(true)).isTrue();
    // The shell stays as the host's parent, as a driver does.
    ProcessBuilder hub =
        new ProcessBuilder(
            "unshare", "--net", "--mount", "./hub.sh", "sh", "-c", "./java --executor-id 0; exit");
    TestHosts.setEnvironment(hub.environment(), link);
    hub.environment().put("FARO_TEST_HOSTS", Isolation.MACHINES.name());
    hub.environment().put("FARO_TEST_JAVA", executor.toString());
    hub.environment().put("SPARK_HOME", folder.toString());
    hub.environment().put("SPARK_EXECUTOR_DIRS", folder.toString());
    hub.environment().put("LC_ALL", "C");
    return outputOf(hub.directory(folder.toFile()));
  }

  private static List<String> outputOf(ProcessBuilder command) throws IOException {
    byte[] output = command.redirectErrorStream(true).start().getInputStream().readAllBytes();
    return new String(output, UTF_8).lines().toList();
  }
}
