package dev.faro.shuffle.cli;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.HardwareProvider;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Problem;
import dev.faro.shuffle.cli.HostProbe.Ucx;
import dev.faro.transport.LockedMemory;
import dev.faro.transport.Topology;
import dev.faro.transport.library.RdmaCard;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.Link;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Checks a host's hardware and limits, and reports what Faro will use. It never allocates managed
 * memory, which can hang a shared GPU.
 */
final class Doctor {
  private final HostProbe probe;
  private final Topology topology;
  private final Kernel kernel;
  private final List<Finding> findings = new ArrayList<>();

  private Doctor(Path root, HostProbe probe) {
    this.probe = probe;
    this.topology = new Topology(root);
    this.kernel = new Kernel(root);
  }

  /** {@code root} is the directory that holds {@code sys} and {@code proc}. */
  static List<Finding> examine(Path root, HostProbe probe) {
    return new Doctor(root, probe).examine();
  }

  private List<Finding> examine() {
    // The GPU comes first, as on an executor: it decides which of UCX's modules load.
    CudaDriver gpu = null;
    Finding gpuFinding;
    try {
      gpu = probe.gpu();
      gpuFinding = describe(gpu);
    } catch (MemoryException e) {
      gpuFinding = describeMissingGpu(e);
    }
    Ucx ucx = loadUcx(gpu != null);
    findings.add(gpuFinding);
    boolean fits = gpu != null && ucx != null && checkCudaSupport(gpu, ucx);
    findings.addAll(new RdmaChecks(topology, probe).examine(gpu, ucx));
    boolean rdma = topology.allCards().stream().anyMatch(RdmaCard::active);
    findings.add(Limits.lockedMemory(LockedMemory.read(topology.root()), rdma));
    findings.add(Limits.sharedMemory(kernel, probe.sharedMemoryBytes()));
    if (ucx != null) {
      findings.add(checkGets("get", MemoryKind.HOST));
    }
    if (fits) {
      findings.add(checkGets("gpu-get", MemoryKind.DEVICE));
    }
    return findings;
  }

  private @Nullable Ucx loadUcx(boolean withGpu) {
    try {
      Ucx ucx = probe.ucx(withGpu);
      findings.add(
          Finding.ok("ucx", "Faro uses the %s UCX %s".formatted(ucx.origin(), ucx.version()))
              .with("origin", ucx.origin())
              .with("version", ucx.version()));
      findings.add(
          Finding.ok("transports", String.join(", ", ucx.transports()))
              .with("transports", ucx.transports()));
      return ucx;
    } catch (UcxUnavailableException e) {
      String summary = e.problem().cause() + ", so blocks will take Spark's transport";
      findings.add(
          Finding.problem("ucx", new Problem(summary, e.problem().remedy()), "install UCX"));
      return null;
    }
  }

  private Finding describe(CudaDriver gpu) throws MemoryException {
    String cuda = gpu.version() / 1000 + "." + gpu.version() % 1000 / 10;
    String driver = kernel.nvidiaDriver().orElse("of unknown version");
    long free = gpu.freeBytes();
    return Finding.ok(
            "gpu",
            ("%s with %d MiB free, driver %s, CUDA %s; Faro uses it when"
                    + " spark.shuffle.faro.device.size is set")
                .formatted(gpu.describe(), free >> 20, driver, cuda))
        .with("name", gpu.describe())
        .with("pciAddress", gpu.pciAddress())
        .with("freeBytes", free)
        .with("driver", driver)
        .with("cuda", cuda);
  }

  private Finding describeMissingGpu(MemoryException cause) {
    return kernel.hasNvidiaDevice()
        ? Finding.problem(
            "gpu",
            "there is an NVIDIA device, but it does not open: " + cause.getMessage(),
            "check nvidia-smi and CUDA_VISIBLE_DEVICES, and give a container the driver's"
                + " libraries")
        : Finding.absent("gpu", cause.getMessage() + "; output stays in host memory and on disk");
  }

  private boolean checkCudaSupport(CudaDriver gpu, Ucx ucx) {
    boolean hasTransport =
        HardwareProvider.load().ucxGpuModules().stream()
            .allMatch(
                needed -> ucx.transports().stream().anyMatch(name -> name.startsWith(needed)));
    Optional<String> cudaMismatch =
        ucx.cudaMismatch()
            .apply(gpu.version())
            .or(() -> hasTransport ? Optional.empty() : Optional.of("UCX lists no CUDA transport"));
    findings.add(
        cudaMismatch.isEmpty()
            ? Finding.ok("gpu-fit", "this UCX can get GPU memory under this driver")
            : Finding.problem(
                "gpu-fit",
                cudaMismatch.get() + ", so GPU memory will be staged through the host",
                "use a recent CUDA build of UCX, such as the bundled one, and keep cuda in"
                    + " UCX_TLS"));
    return cudaMismatch.isEmpty();
  }

  private Finding checkGets(String check, MemoryKind kind) {
    String memory = kind.name().toLowerCase(Locale.ROOT);
    String defaultCure =
        "run UCX_LOG_LEVEL=info java -jar faro-shuffle.jar perf --from %1$s --to %1$s to see why"
            .formatted(memory);
    try {
      PerfResult result = probe.measureGets(kind);
      return evaluate(check, memory, result)
          .with("route", result.route().toString())
          .with("bytesPerSecond", Math.round(result.bytesPerSecond()))
          .with("verified", result.verified());
    } catch (IOException e) {
      return Finding.problem(check, Problem.of(e), defaultCure);
    }
  }

  private static Finding evaluate(String check, String memory, PerfResult result) {
    PerfResult.Route route = result.route();
    if (!result.verified()) {
      String cure = "test this host's memory, and unset every UCX_ variable";
      return Finding.problem(check, "wrong bytes arrived by " + route, cure);
    }
    String rate = String.format(Locale.ROOT, "%.2f GB/s", result.bytesPerSecond() / 1e9);
    String summary = rate + " of " + memory + " memory between two processes, by " + route;
    if (route.staged()) {
      return Finding.problem(
          check, summary, "keep cuda_ipc in UCX_TLS, and let containers share their IPC and PIDs");
    }
    if (route.link() == Link.TCP) {
      return Finding.problem(
          check, summary + ", though on one host", "unset UCX_TLS, or add sm to its list");
    }
    return Finding.ok(check, summary);
  }
}
