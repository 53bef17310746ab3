package dev.faro.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.TestGpu;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The jar as a command, with nothing else on its class path. */
class CommandLineIT {
  private static final String SIZES = Machine.hasGpu() ? "1,64,8192,8193,1m,64m" : "1,8193,1m";

  private record Outcome(int status, String output) {}

  @Test
  void doctorReportsJson() throws IOException {
    Machine.assumeUcx();
    // UCX then logs, which must not spoil the JSON.
    ProcessBuilder command = command(Map.of("UCX_LOG_LEVEL", "info"), "doctor", "--json");
    Process doctor = command.redirectError(ProcessBuilder.Redirect.DISCARD).start();

    JsonNode report =
        new ObjectMapper()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .readTree(doctor.getInputStream().readAllBytes());

    Map<String, JsonNode> checks = new HashMap<>();
    report.get("checks").forEach(check -> checks.put(check.get("check").asText(), check));
    assertThat(doctor.onExit().join().exitValue()).isEqualTo(report.get("ok").asBoolean() ? 0 : 1);
    assertThat(checks).containsKeys("gpu", "rdma", "locked-memory", "shared-memory");
    assertThat(checks.get("ucx").get("version").asText()).matches("1\\.\\d+\\.\\d+");
    assertThat(checks.get("transports").get("transports")).map(JsonNode::asText).contains("tcp/lo");
    assertThat(checks.get("get").get("status").asText()).as("%s", report).isEqualTo("ok");
    assertThat(checks.get("get").get("route").asText()).matches("(cma|shared memory).*");
    assertThat(checks.get("get").get("bytesPerSecond").asLong()).isPositive();
    assertThat(Path.of(report.at("/submitArguments/1").asText()).toRealPath())
        .isEqualTo(Path.of(System.getProperty("faro.jar")).toRealPath());
  }

  @ParameterizedTest
  @CsvSource({
    "UCX_TLS, tcp, 1, '(?s).*PROBLEM +get .*by TCP.*Cure: unset UCX_TLS.*'",
    "UCX_TLS, nothing, 1, '(?s).*PROBLEM +ucx .*Cure: correct or unset.*'",
    "UCX_NET_DEVICES, absent0, , '(?s).*ok +get .*by (cma|shared memory).*'"
  })
  @EnabledIfSystemProperty(named = "faro.long", matches = "true", disabledReason = "takes long")
  void doctorChecksUcxVariables(String name, String value, Integer status, String report)
      throws IOException {
    Machine.assumeUcx();

    Outcome outcome = run(Map.of(name, value), "doctor");

    assertThat(outcome.output).matches(report).contains("spark-submit").endsWith("your-job.jar\n");
    assertThat(outcome.status).isIn(status == null ? List.of(0, 1) : List.of(status));
  }

  @Test
  void doctorChecksGpuGets() throws IOException {
    Machine.assumeUcx();
    String tests = TestGpu.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    Process doctor =
        new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                System.getProperty("faro.jar") + ":" + tests + ":" + TestGpu.classPathEntry(),
                "dev.faro.shuffle.cli.Main",
                "doctor")
            .redirectErrorStream(true)
            .start();

    assertThat(new String(doctor.getInputStream().readAllBytes(), UTF_8))
        .containsPattern("ok +gpu .* MiB free")
        .containsPattern("ok +gpu-fit ")
        .containsPattern(
            "ok +gpu-get .* of device memory .* by "
                + (Machine.hasGpu() ? "CUDA IPC" : "(cma|shared)"));
  }

  @Test
  void doctorRefusesAnUnknownOption() throws IOException {
    Outcome outcome = run(Map.of(), "doctor", "--xml");

    assertThat(outcome.status).isEqualTo(2);
    assertThat(outcome.output).hasLineCount(1).contains("--xml", "--help");
  }

  @Test
  void perfVerifiesBytes() throws IOException {
    Machine.assumeUcx();

    assertVerified(run(Map.of(), "perf", "--sizes", SIZES), "(cma|shared memory).*");
  }

  @Test
  void perfReadsFromSeparateServer() throws IOException {
    Machine.assumeUcx();
    Process server = start(Map.of("UCX_TLS", "tcp"), "perf", "--serve", "--sizes", SIZES);
    try {
      String token = server.inputReader().readLine().split(" ", -1)[1];

      assertVerified(run(Map.of(), "perf", "--peer", token, "--sizes", SIZES), "TCP");
    } finally {
      server.getOutputStream().close();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "device, device, all, CUDA IPC",
    "device, host, all, 'CUDA IPC, then a copy'",
    "host, device, all, '(cma|shared).*, then a copy'",
    "device, device, ^cuda_ipc, 'staged, then .*, then a copy'",
    "device, host, ^cuda_ipc, 'staged, then [^,]*'",
    "host, device, ^cuda_ipc, '(cma|shared).*, then a copy'",
    "host, host, ^cuda_ipc, '(cma|shared).*'"
  })
  void perfMovesBytesBetweenHostAndGpu(String from, String to, String transports, String route)
      throws IOException {
    assumeTrue(Machine.hasGpu(), "this machine has no NVIDIA GPU");

    assertVerified(
        run(Map.of("UCX_TLS", transports), "perf", "--from", from, "--to", to, "--sizes", SIZES),
        route);
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.nvlink",
      matches = "true",
      disabledReason = "needs two GPUs joined by NVLink, and -Dfaro.nvlink=true")
  void perfGetsFromAnotherGpu() throws IOException {
    Process server =
        start(Map.of(), "perf", "--serve", "--from", "device", "--gpu", "1", "--sizes", SIZES);
    try {
      String token = server.inputReader().readLine().split(" ", -1)[1];

      assertVerified(
          run(
              Map.of(), "perf", "--peer", token, "--from", "device", "--to", "device", "--sizes",
              SIZES),
          "CUDA IPC");
    } finally {
      server.getOutputStream().close();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "--sizes, 3t, 256m",
    "--from, tape, 'host, device or managed'",
    "--peer, AAAA, --serve",
    "--speed, 3, --help"
  })
  void refusesABadOptionInOneLine(String name, String value, String cure) throws IOException {
    Outcome outcome = run(Map.of(), "perf", name, value);

    assertThat(outcome.status).isEqualTo(2);
    assertThat(outcome.output).hasLineCount(1).contains(name, cure);
  }

  private static void assertVerified(Outcome outcome, String route) {
    System.out.println(outcome.output);
    assertThat(outcome.status).as(outcome.output).isZero();
    assertThat(outcome.output.lines().filter(line -> line.contains("verified")))
        .hasSize(SIZES.split(",", -1).length)
        .allMatch(line -> line.matches(".* verified " + route));
  }

  private static Outcome run(Map<String, String> environment, String... arguments)
      throws IOException {
    Process process = start(environment, arguments);
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Outcome(process.onExit().join().exitValue(), output);
  }

  private static Process start(Map<String, String> environment, String... arguments)
      throws IOException {
    return command(environment, arguments).redirectErrorStream(true).start();
  }

  private static ProcessBuilder command(Map<String, String> environment, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-jar",
                System.getProperty("faro.jar")));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().putAll(environment);
    return builder;
  }
}
