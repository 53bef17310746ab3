package dev.faro.shuffle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.memory.CudaDriver;
import dev.faro.memory.DiagnosedException;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Problem;
import dev.faro.shuffle.cli.Finding.Status;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.Link;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The doctor on hosts that are made of files and fakes. */
class DoctorTest {
  @TempDir Path root;

  private final FakeProbe probe = new FakeProbe();

  private static final class FakeProbe implements HostProbe {
    final List<MemoryKind> tried = new ArrayList<>();
    boolean hasGpu;
    UcxUnavailableException ucxFailure;
    IOException getFailure;
    Problem rdmaProblem;
    String cudaMismatch;
    List<String> transports = List.of("cma/memory", "cuda_ipc/cuda");
    PerfResult hostResult = result(Link.CMA, false, true);
    PerfResult deviceResult = result(Link.CUDA_IPC, false, true);
    long sharedBytes = 64 << 20;

    @Override
    public CudaDriver gpu() throws MemoryException {
      if (!hasGpu) {
        throw new MemoryException("cuInit failed");
      }
      return DescribedGpu.of("GPU 0 (Fake)", 12060);
    }

    @Override
    public Ucx ucx(boolean withGpu) throws UcxUnavailableException {
      assertThat(withGpu).isEqualTo(hasGpu);
      if (ucxFailure != null) {
        throw ucxFailure;
      }
      return new Ucx(
          "bundled",
          "1.22.0",
          transports,
          Optional.ofNullable(rdmaProblem),
          card -> rdmaProblem == null,
          cuda -> Optional.ofNullable(cudaMismatch));
    }

    @Override
    public PerfResult measureGets(MemoryKind kind) throws IOException {
      tried.add(kind);
      if (getFailure != null) {
        throw getFailure;
      }
      return kind == MemoryKind.HOST ? hostResult : deviceResult;
    }

    @Override
    public PerfResult measureRdmaGets(List<String> ports) throws IOException {
      if (ports.contains("dead:1")) {
        throw new IOException("the peer did not answer in time");
      }
      return result(Link.RDMA, false, true);
    }

    @Override
    public long sharedMemoryBytes() {
      return sharedBytes;
    }
  }

  @Test
  void acceptsPlainHost() throws IOException {
    lockedLimit("65536");

    assertThat(problems()).isEmpty();
    assertThat(finding("gpu").status()).isEqualTo(Status.ABSENT);
    assertThat(finding("rdma").status()).isEqualTo(Status.ABSENT);
    assertThat(finding("locked-memory").facts()).containsEntry("limitBytes", 65536L);
    assertThat(finding("get").summary()).contains("5.50 GB/s", "by cma");
  }

  @Test
  void describesGpuAndNearestCard() throws IOException {
    gpuAndCards();
    Files.createDirectories(root.resolve("sys/module/nvidia_peermem"));
    lockedLimit("unlimited");

    assertThat(problems()).isEmpty();
    assertThat(probe.tried).containsExactly(MemoryKind.HOST, MemoryKind.DEVICE);
    assertThat(finding("gpu").summary()).contains("Fake", "driver 560.35.03", "CUDA 12.6");
    assertThat(finding("rdma").facts())
        .containsEntry("cards", List.of("down", "far", "near"))
        .containsEntry("chosen", List.of("near"));
  }

  @Test
  void checksRdmaPrerequisites() throws IOException {
    gpuAndCards();
    lockedLimit("8388608");
    assertThat(problems()).containsExactly("rdma", "locked-memory");
    assertThat(finding("rdma").facts()).containsEntry("chosen", List.of());

    lockedLimit("1073741824");
    assertThat(problems()).containsExactly("gpudirect", "locked-memory");
    assertThat(finding("gpudirect").cure()).contains("nvidia_peermem");
    assertThat(finding("locked-memory").cure()).contains("ulimit -l", "IPC_LOCK");

    file("proc/self/status", "CapEff:\t0000000000004000\n");
    assertThat(problems()).containsExactly("gpudirect");

    file("proc/self/uid_map", "         0       1000          1\n");
    assertThat(problems()).as("rootless").contains("locked-memory");
  }

  @Test
  void flagsACardThatIsUpAndCarriesNothing() throws IOException {
    card("alive", "pci0000:80/0000:81:00.0", "ACTIVE");
    assertThat(finding("rdma-get").status()).isEqualTo(Status.OK);

    card("dead", "pci0000:80/0000:82:00.0", "ACTIVE");
    assertThat(problems()).containsExactly("rdma-get");
  }

  @Test
  void reportsUnusedCard() throws IOException {
    card("only", "pci0000:80/0000:81:00.0", "ACTIVE");
    probe.rdmaProblem = new Problem("UCX cannot use it; no device file", "load ib_uverbs");

    assertThat(problems()).containsExactly("rdma");
    assertThat(finding("rdma").summary()).endsWith("no device file");
    assertThat(finding("rdma").cure()).isEqualTo("load ib_uverbs");
  }

  @Test
  void skipsGpuGetsWithoutCudaSupport() {
    probe.hasGpu = true;
    probe.cudaMismatch = "CUDA 12 needs UCX 1.14.1";
    assertThat(finding("gpu-fit").summary()).startsWith(probe.cudaMismatch);

    probe.cudaMismatch = null;
    probe.transports = List.of("tcp/lo");
    assertThat(problems()).containsExactly("gpu-fit");
    assertThat(probe.tried).containsOnly(MemoryKind.HOST);
  }

  @Test
  void flagsGpuThatFailsToOpen() throws IOException {
    file("dev/nvidiactl", "");

    assertThat(problems()).containsExactly("gpu");
  }

  @Test
  void continuesWithoutUcx() {
    probe.ucxFailure = new UcxUnavailableException("No UCX loads from /a; b", "install it", null);

    assertThat(problems()).containsExactly("ucx");
    assertThat(finding("ucx").cure()).isEqualTo("install it");
    assertThat(finding("shared-memory").status()).isEqualTo(Status.OK);
    assertThat(probe.tried).isEmpty();
  }

  @Test
  void checksSharedMemoryAndCma() throws IOException {
    file("proc/sys/kernel/yama/ptrace_scope", "2\n");
    assertThat(finding("shared-memory").cure()).contains("ptrace_scope=1");

    probe.sharedBytes = 1 << 20;
    assertThat(finding("shared-memory").cure()).contains("--shm-size");
  }

  @Test
  void flagsWrongOrSlowGets() {
    probe.hasGpu = true;
    probe.hostResult = result(Link.CMA, false, false);
    probe.deviceResult = result(Link.CMA, true, true);
    assertThat(problems()).containsExactly("get", "gpu-get");

    probe.hostResult = result(Link.TCP, false, true);

    assertThat(finding("get").cure()).contains("UCX_TLS");
  }

  @Test
  void reportsWhyAGetFailed() {
    probe.getFailure = new IOException("the test crashed; twice");
    assertThat(finding("get").summary()).isEqualTo("the test crashed; twice");
    assertThat(finding("get").cure()).contains("perf --from host");

    probe.getFailure = new DiagnosedException(new Problem("no memory", "add some"), null);
    assertThat(finding("get").summary()).isEqualTo("no memory");
    assertThat(finding("get").cure()).isEqualTo("add some");
  }

  @Test
  void quotesAnyPath() throws IOException {
    String jar = "/opt/it's a \"$HOME\" `x`;\t/faro.jar";
    Diagnosis diagnosis = Diagnosis.of(Doctor.examine(root, probe), jar, "/platform/*:" + jar);
    String text = diagnosis.toText();
    String lines = text.substring(text.indexOf("spark-submit"));

    Process shell =
        new ProcessBuilder("sh", "-c", lines.replace("spark-submit", "printf '%s\\n'")).start();
    JsonNode json = new ObjectMapper().readTree(diagnosis.toJson());

    assertThat(new String(shell.getInputStream().readAllBytes(), UTF_8).lines())
        .startsWith("--jars", jar, "--conf", "spark.executor.extraClassPath=/platform/*:" + jar);
    assertThat(json.at("/submitArguments/1").asText()).isEqualTo(jar);
    assertThat(json.get("ok").booleanValue()).isTrue();
    assertThat(Diagnosis.of(List.of(), "/a,b/faro.jar", "").toText())
        .contains("PROBLEM", "Cure: move");
  }

  private static PerfResult result(Link link, boolean staged, boolean verified) {
    return new PerfResult(1, 1, 5.5e9, 1, verified, new PerfResult.Route(staged, link, false));
  }

  private List<String> problems() {
    List<Finding> problems =
        Doctor.examine(root, probe).stream().filter(f -> f.status() == Status.PROBLEM).toList();
    assertThat(problems).allSatisfy(problem -> assertThat(problem.cure()).isNotBlank());
    return problems.stream().map(Finding::check).toList();
  }

  private Finding finding(String check) {
    return Doctor.examine(root, probe).stream()
        .filter(finding -> finding.check().equals(check))
        .findFirst()
        .orElseThrow();
  }

  private void gpuAndCards() throws IOException {
    probe.hasGpu = true;
    file(
        "proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  560.35.03  Fri Aug 16 21:39:15 UTC"
            + " 2024\n");
    Files.createSymbolicLink(
        Files.createDirectories(root.resolve("sys/bus/pci/devices")).resolve("0000:1b:00.0"),
        device("pci0000:10/0000:11:00.0/0000:1b:00.0"));
    card("near", "pci0000:10/0000:11:00.0/0000:1c:00.0", "ACTIVE");
    card("down", "pci0000:10/0000:11:00.0/0000:1d:00.0", "DOWN");
    card("far", "pci0000:80/0000:81:00.0", "ACTIVE");
  }

  private void card(String name, String path, String state) throws IOException {
    String card = "sys/class/infiniband/" + name;
    file(card + "/ports/1/state", state);
    Files.createSymbolicLink(root.resolve(card + "/device"), device(path));
  }

  private Path device(String path) throws IOException {
    return Files.createDirectories(root.resolve("sys/devices").resolve(path));
  }

  private void lockedLimit(String soft) throws IOException {
    file("proc/self/limits", "Max locked memory    " + soft + "    unlimited    bytes\n");
  }

  private void file(String path, String text) throws IOException {
    Files.createDirectories(root.resolve(path).getParent());
    Files.writeString(root.resolve(path), text);
  }
}
