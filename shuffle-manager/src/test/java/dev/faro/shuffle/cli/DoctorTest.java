package dev.faro.shuffle.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.shuffle.cli.Finding.Status;
import dev.faro.shuffle.cli.Instruments.Trial;
import dev.faro.transport.library.UcxUnavailableException;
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

  private final Bench bench = new Bench();

  private static final class Bench implements Instruments {
    final List<MemoryKind> tried = new ArrayList<>();
    boolean hasGpu;
    String ucxFailure;
    String rdmaProblem;
    String misfit;
    List<String> transports = List.of("cma/memory", "cuda_ipc/cuda");
    Trial hostTrial = new Trial("cma", 5.5, true);
    Trial deviceTrial = new Trial("CUDA IPC", 900, true);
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
        throw new UcxUnavailableException(ucxFailure);
      }
      return new Ucx(
          "bundled",
          "1.22.0",
          transports,
          Optional.ofNullable(rdmaProblem),
          cuda -> Optional.ofNullable(misfit));
    }

    @Override
    public Trial get(MemoryKind kind) throws IOException {
      tried.add(kind);
      Trial trial = kind == MemoryKind.HOST ? hostTrial : deviceTrial;
      if (trial == null) {
        throw new IOException("the test crashed");
      }
      return trial;
    }

    @Override
    public long sharedMemoryBytes() {
      return sharedBytes;
    }
  }

  @Test
  void aHostWithoutGpuOrCardHasNoProblem() throws IOException {
    lockedLimit("65536");

    assertThat(problems()).isEmpty();
    assertThat(finding("gpu").status()).isEqualTo(Status.ABSENT);
    assertThat(finding("rdma").status()).isEqualTo(Status.ABSENT);
    assertThat(finding("locked-memory").facts()).containsEntry("limitBytes", 65536L);
    assertThat(finding("get").summary()).contains("5.50 GB/s", "by cma");
  }

  @Test
  void namesTheGpuItsDriverAndTheNearestCardAndLeavesManagedMemoryAlone() throws IOException {
    gpuAndCards();
    Files.createDirectories(root.resolve("sys/module/nvidia_peermem"));
    lockedLimit("unlimited");

    assertThat(problems()).isEmpty();
    assertThat(bench.tried).containsExactly(MemoryKind.HOST, MemoryKind.DEVICE);
    assertThat(finding("gpu").summary()).contains("Fake", "driver 560.35.03", "CUDA 12.6");
    assertThat(finding("rdma").facts())
        .containsEntry("cards", List.of("down", "far", "near"))
        .containsEntry("chosen", List.of("near"));
  }

  @Test
  void aCardNeedsLockedMemoryAndAWayToTheGpu() throws IOException {
    gpuAndCards();
    lockedLimit("8388608");

    assertThat(problems()).containsExactly("gpudirect", "locked-memory");
    assertThat(finding("gpudirect").cure()).contains("nvidia_peermem");
    assertThat(finding("locked-memory").cure()).contains("ulimit -l", "IPC_LOCK");

    file("proc/self/status", "CapEff:\t0000000000004000\n");
    assertThat(problems()).containsExactly("gpudirect");

    file("proc/self/uid_map", "         0       1000          1\n");
    assertThat(problems()).as("rootless").contains("locked-memory");
  }

  @Test
  void passesOnWhyUcxLeavesACardUnused() throws IOException {
    card("only", "pci0000:80/0000:81:00.0", "ACTIVE");
    bench.rdmaProblem = "UCX cannot use RDMA card only (a; b): no device file; load ib_uverbs";

    assertThat(problems()).containsExactly("rdma");
    assertThat(finding("rdma").summary()).endsWith("no device file");
    assertThat(finding("rdma").cure()).isEqualTo("load ib_uverbs");
  }

  @Test
  void triesNoGpuGetWithAUcxThatDoesNotFit() {
    bench.hasGpu = true;
    bench.misfit = "CUDA 12 needs UCX 1.14.1";
    assertThat(finding("gpu-fit").summary()).startsWith(bench.misfit);

    bench.misfit = null;
    bench.transports = List.of("tcp/lo");
    assertThat(problems()).containsExactly("gpu-fit");
    assertThat(bench.tried).containsOnly(MemoryKind.HOST);
  }

  @Test
  void aGpuThatDoesNotOpenIsAProblem() throws IOException {
    file("dev/nvidiactl", "");

    assertThat(problems()).containsExactly("gpu");
  }

  @Test
  void goesOnWithoutUcx() {
    bench.ucxFailure = "No UCX loads; install it";

    assertThat(problems()).containsExactly("ucx");
    assertThat(finding("ucx").cure()).isEqualTo("install it");
    assertThat(finding("shared-memory").status()).isEqualTo(Status.OK);
    assertThat(bench.tried).isEmpty();
  }

  @Test
  void findsTooLittleSharedMemoryAndAKernelThatForbidsCma() throws IOException {
    file("proc/sys/kernel/yama/ptrace_scope", "2\n");
    assertThat(finding("shared-memory").cure()).contains("ptrace_scope=1");

    bench.sharedBytes = 1 << 20;
    assertThat(finding("shared-memory").cure()).contains("--shm-size");
  }

  @Test
  void aGetThatIsWrongOrSlowOrDeadIsAProblem() {
    bench.hasGpu = true;
    bench.hostTrial = new Trial("cma", 5, false);
    bench.deviceTrial = new Trial("staged, then cma, then a copy", 5, true);
    assertThat(problems()).containsExactly("get", "gpu-get");

    bench.hostTrial = new Trial("TCP", 1, true);
    bench.deviceTrial = null;
    assertThat(finding("get").cure()).contains("UCX_TLS");
    assertThat(finding("gpu-get").cure()).contains("perf --from device");
  }

  @Test
  void aShellAndAJsonParserReadBackAnyPath() throws IOException {
    String jar = "/opt/it's a \"$HOME\" `x`;\t/faro.jar";
    Diagnosis diagnosis = Diagnosis.of(Doctor.examine(root, bench), jar, "/platform/*:" + jar);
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

  private List<String> problems() {
    List<Finding> problems =
        Doctor.examine(root, bench).stream().filter(f -> f.status() == Status.PROBLEM).toList();
    assertThat(problems).allSatisfy(problem -> assertThat(problem.cure()).isNotBlank());
    return problems.stream().map(Finding::check).toList();
  }

  private Finding finding(String check) {
    return Doctor.examine(root, bench).stream()
        .filter(finding -> finding.check().equals(check))
        .findFirst()
        .orElseThrow();
  }

  private void gpuAndCards() throws IOException {
    bench.hasGpu = true;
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
