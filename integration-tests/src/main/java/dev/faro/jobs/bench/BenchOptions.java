package dev.faro.jobs.bench;

import dev.faro.jobs.cli.Arguments;
import dev.faro.jobs.cluster.ClusterSpec;
import dev.faro.jobs.cluster.Contender;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The command line of {@code bin/bench}, which holds its help text. */
record BenchOptions(
    ClusterSpec cluster,
    List<Contender> contenders,
    List<Workload> workloads,
    int warmups,
    int repeats,
    Optional<Path> json) {

  static BenchOptions parse(List<String> words, int machineCores) {
    Arguments arguments =
        new Arguments(
            words,
            ClusterSpec.optionsAnd(
                "--workloads", "--rows-per-core", "--warmups", "--repeats", "--json"),
            Set.of("--no-tuned"));
    ClusterSpec cluster =
        ClusterSpec.parse(arguments, Math.max(2, machineCores / 4), machineCores, Map.of());
    List<Workload> all =
        workloads(
            (long) arguments.count("--rows-per-core", 1, 2_000_000) * cluster.totalCores(),
            cluster.totalCores());
    return new BenchOptions(
        cluster,
        arguments.has("--no-tuned")
            ? List.of(Contender.STOCK, Contender.FARO)
            : List.of(Contender.STOCK, Contender.TUNED, Contender.FARO),
        arguments
            .text("--workloads")
            .map(names -> select(all, names))
            .orElse(all.stream().filter(Workload::isDefault).toList()),
        arguments.count("--warmups", 0, 2),
        arguments.count("--repeats", 1, 3),
        arguments.text("--json").map(Path::of));
  }

  private static List<Workload> workloads(long rows, int cores) {
    return List.of(
        new Repartition(64, rows),
        new Repartition(200, rows),
        new Repartition(1000, rows),
        new DeviceBlocks("device-64k", 64 << 10, cores),
        new DeviceBlocks("device-1m", 1 << 20, cores),
        new DeviceBlocks("device-16m", 16 << 20, cores));
  }

  private static List<Workload> select(List<Workload> all, String names) {
    List<String> known = all.stream().map(Workload::name).toList();
    List<String> wanted =
        Arrays.stream(names.split(",", -1)).map(String::strip).distinct().toList();
    if (!known.containsAll(wanted)) {
      throw Arguments.rejected("--workloads", names, "some of " + String.join(",", known));
    }
    return wanted.stream().map(name -> all.get(known.indexOf(name))).toList();
  }
}
