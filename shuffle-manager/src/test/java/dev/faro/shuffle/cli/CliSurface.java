package dev.faro.shuffle.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryKind;
import dev.faro.transport.ucx.Link;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The lines in {@code public-surface.txt} for perf's defaults and the doctor's JSON. */
public final class CliSurface {
  private CliSurface() {}

  /** Makes a host in the empty directory {@code root}, on which every check appears. */
  public static List<String> lines(Path root) throws IOException {
    Set<String> lines = new LinkedHashSet<>();
    PerfOptions perf = PerfOptions.parse(List.of());
    lines.add("default faro perf --from " + lowerCase(perf.from()));
    lines.add("default faro perf --to " + lowerCase(perf.to()));
    lines.add("default faro perf --sizes " + perf.sizes());
    lines.add("default faro perf --gpu " + perf.gpu());
    lines.add("default faro perf --address " + perf.address());

    write(
        root.resolve("proc/self/limits"),
        "Max locked memory    1073741824    unlimited    bytes\n");
    write(root.resolve("sys/class/infiniband/card/ports/1/state"), "ACTIVE");
    List<Finding> findings = new ArrayList<>(Doctor.examine(root, new FullHost()));
    for (Finding.Status status : Finding.Status.values()) {
      findings.add(new Finding("gpu", status, "", null, Map.of()));
    }
    JsonNode report = new ObjectMapper().readTree(Diagnosis.of(findings, "/a,b.jar", "").toJson());
    report.fieldNames().forEachRemaining(name -> lines.add(field("", name, report)));
    for (JsonNode check : report.path("checks")) {
      String kind = check.path("check").asText();
      lines.add("json doctor checks[].check = " + kind);
      lines.add("json doctor checks[].status = " + check.path("status").asText());
      check
          .fieldNames()
          .forEachRemaining(
              name -> {
                boolean common = Set.of("check", "status", "summary", "cure").contains(name);
                lines.add(field("checks[" + (common ? "" : kind) + "].", name, check));
              });
    }
    return lines.stream().sorted().toList();
  }

  private static String field(String path, String name, JsonNode object) {
    JsonNode value = object.get(name);
    String elements = value.isArray() ? " of " + lowerCase(value.path(0).getNodeType()) : "";
    return "json doctor " + path + name + " " + lowerCase(value.getNodeType()) + elements;
  }

  private static String lowerCase(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  private static void write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }

  private static final class FullHost implements HostProbe {
    @Override
    public CudaDriver gpu() {
      return DescribedGpu.of("GPU 0", 13000);
    }

    @Override
    public Ucx ucx(boolean withGpu) {
      return new Ucx(
          "bundled",
          "1.22.0",
          List.of("cuda_ipc/cuda"),
          Optional.empty(),
          card -> true,
          cuda -> Optional.empty());
    }

    @Override
    public PerfResult measureGets(MemoryKind kind) {
      return new PerfResult(1, 1, 1, 1, true, new PerfResult.Route(false, Link.CMA, false));
    }

    @Override
    public PerfResult measureRdmaGets(List<String> ports) {
      return new PerfResult(1, 1, 1, 1, true, new PerfResult.Route(false, Link.RDMA, false));
    }

    @Override
    public long sharedMemoryBytes() {
      return 1 << 30;
    }
  }
}
