package dev.faro.shuffle.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.HardwareProvider;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Problem;
import dev.faro.shuffle.cli.HostProbe.Ucx;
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
    boolean rdma = checkCards(gpu, ucx);
    findings.add(Limits.lockedMemory(kernel, rdma));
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

  /** Checks the RDMA cards, and returns whether any is up. */
  private boolean checkCards(@Nullable CudaDriver gpu, @Nullable Ucx ucx) {
    List<RdmaCard> all = topology.allCards();
    if (all.isEmpty()) {
      findings.add(Finding.absent("rdma", "no RDMA card; blocks between hosts go by TCP"));
      return false;
    }
    List<RdmaCard> chosen = topology.cardsFor(gpu == null ? null : gpu.pciAddress());
    String inventory =
        all.stream()
            .map(c -> "%s (%s, %s)".formatted(c.name(), c.driver(), c.active() ? "up" : "down"))
            .collect(joining(", "));
    String choice =
        (gpu == null ? "Faro picks " : "nearest to the GPU, Faro picks ")
            + String.join(", ", names(chosen));
    List<String> parts = chosen.isEmpty() ? List.of(inventory) : List.of(inventory, choice);
    Finding cards = Finding.ok("rdma", String.join("; ", parts));
    if (ucx != null && ucx.rdmaProblem().isPresent()) {
      Problem problem = ucx.rdmaProblem().get();
      String summary = String.join(". ", parts) + ". " + problem.cause();
      cards = Finding.problem("rdma", summary, requireNonNull(problem.remedy()));
    }
    findings.add(cards.with("cards", names(all)).with("chosen", names(chosen)));
    if (gpu != null && !chosen.isEmpty()) {
      findings.add(
          topology.supportsGpuDirect()
              ? Finding.ok("gpudirect", "the kernel lets RDMA cards reach GPU memory")
              : Finding.problem(
                  "gpudirect",
                  "RDMA cards cannot reach GPU memory, so it will be staged between hosts",
                  "run modprobe nvidia_peermem, or install NVIDIA's open kernel driver"));
    }
    return !chosen.isEmpty();
  }

  private static List<String> names(List<RdmaCard> cards) {
    return cards.stream().map(RdmaCard::name).toList();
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
