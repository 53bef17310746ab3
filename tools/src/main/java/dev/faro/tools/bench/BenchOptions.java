package dev.faro.tools.bench;

import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.RapidsSpec;
import dev.faro.tools.cluster.ShuffleVariant;
import dev.faro.tools.launcher.Link;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The options of {@code bin/bench}. Their help text is in that script.
 *
 * @param profiler async-profiler's library, for one more run of each workload on Faro
 * @param join reports of earlier runs to show as one, in place of a run
 */
record BenchOptions(
    ClusterSpec cluster,
    List<ShuffleVariant> variants,
    List<Workload> workloads,
    int warmups,
    int repeats,
    Optional<Path> json,
    Optional<String> profiler,
    List<Path> join) {

  static BenchOptions parse(List<String> words, int machineCores, Path cache) {
    Arguments arguments =
        new Arguments(
            words,
            ClusterSpec.optionsAnd(
                "--workloads",
                "--rows-per-core",
                "--warmups",
                "--repeats",
                "--json",
                "--join",
                "--profile",
                "--master",
                "--link",
                "--delay",
                "--rapids",
                "--rapids-ucx",
                "--gpu-memory"),
            Set.of("--no-tuned"));
    boolean rapids = arguments.has("--rapids");
    Optional<Link> link = LinkOptions.parse(arguments);
    List<ShuffleVariant> variants =
        variants(rapids, link.isPresent(), !arguments.has("--no-tuned"));
    int executors = rapids ? 2 : Math.max(2, machineCores / 4);
    ClusterSpec cluster =
        RapidsSpec.addTo(
            ClusterSpec.parse(arguments, executors, machineCores, Map.of()),
            arguments,
            variants.size());
    if (rapids) {
      // RAPIDS' multithreaded mode keeps a whole shuffle in that memory.
      cluster = cluster.withDefaults(Map.of(ClusterSpec.POOL, cluster.heapMib() * 2 + "m"));
    }
    cluster = link.map(cluster::behind).orElse(cluster);
    Workloads workloads =
        new Workloads(
            cluster, arguments.count("--rows-per-core", 1, Workloads.USUAL_ROWS_PER_CORE), cache);
    return new BenchOptions(
        arguments.text("--master").map(cluster::on).orElse(cluster),
        variants,
        workloads.select(arguments.text("--workloads").orElse(workloads.defaults())),
        arguments.count("--warmups", 0, 4),
        arguments.count("--repeats", 1, 3),
        arguments.text("--json").map(Path::of),
        arguments.text("--profile").map(BenchOptions::library),
        arguments.all("--join").stream().map(Path::of).toList());
  }

  /** Returns the variants to run. The first computes the expected results. */
  private static List<ShuffleVariant> variants(boolean rapids, boolean linked, boolean tuned) {
    ShuffleVariant first = rapids ? ShuffleVariant.UCX : ShuffleVariant.STOCK;
    ShuffleVariant tunedStock = linked ? ShuffleVariant.ZSTD : ShuffleVariant.TUNED;
    ShuffleVariant second = rapids ? ShuffleVariant.MULTITHREADED : tunedStock;
    return tuned
        ? List.of(first, second, ShuffleVariant.FARO)
        : List.of(first, ShuffleVariant.FARO);
  }

  private static String library(String path) {
    if (!Files.isRegularFile(Path.of(path))) {
      throw Arguments.rejected("--profile", path, "the path of libasyncProfiler.so");
    }
    return Path.of(path).toAbsolutePath().toString();
  }
}
