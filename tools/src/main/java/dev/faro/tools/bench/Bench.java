package dev.faro.tools.bench;

import dev.faro.tools.cli.Command;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.Application;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.Comparison;
import dev.faro.tools.cluster.CpuProfile;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.cluster.Job;
import dev.faro.tools.cluster.JobMetrics;
import dev.faro.tools.cluster.MetricsCollector;
import dev.faro.tools.cluster.RunWarnings;
import dev.faro.tools.cluster.ShuffleVariant;
import dev.faro.tools.launcher.TestHosts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;

/** The program behind {@code bin/bench}. */
public final class Bench {
  private static final int MACHINE_CORES = Runtime.getRuntime().availableProcessors();

  private final BenchOptions options;
  private final ClusterSpec cluster;
  private final Comparison comparison;
  private final BenchReport results;
  private final List<WorkloadResult> workloadResults;
  private final List<String> caveats;

  private Bench(
      BenchOptions options, ClusterSpec cluster, Comparison comparison, BenchReport results) {
    this.options = options;
    this.cluster = cluster;
    this.comparison = comparison;
    this.results = results;
    this.workloadResults = results.results();
    this.caveats = results.caveats();
  }

  public static void main(String[] args) {
    Command.exitAfter(
        "bench",
        () -> {
          Installation installed = Installation.fromProperties("spark.home");
          BenchOptions options =
              BenchOptions.parse(List.of(args), MACHINE_CORES, installed.target());
          Path json =
              options.json().orElse(installed.target().resolve("bench.json")).toAbsolutePath();
          if (Files.isDirectory(json)) {
            throw new CommandException("--json must name a file, and " + json + " is a folder");
          }
          Files.createDirectories(json.resolveSibling(""));
          return (options.join().isEmpty()
                  ? run(options, installed, json)
                  : BenchReport.join(options.join()))
              .publish(json);
        });
  }

  private static BenchReport run(BenchOptions options, Installation installed, Path json)
      throws IOException {
    if (options.variants().contains(ShuffleVariant.TUNED) && options.cluster().isOnThisMachine()) {
      checkRoomInMemory(options);
    }
    if (options.cluster().link().isPresent()) {
      TestHosts.checkAvailable(options.cluster().link().get());
    }
    BenchReport results = new BenchReport();
    Map<Map<String, String>, List<Workload>> bySettings =
        options.workloads().stream()
            .collect(
                Collectors.groupingBy(Workload::settings, LinkedHashMap::new, Collectors.toList()));
    for (Map.Entry<Map<String, String>, List<Workload>> group : bySettings.entrySet()) {
      ClusterSpec cluster = options.cluster().withDefaults(group.getKey());
      try (Comparison comparison = new Comparison("bench", installed, cluster)) {
        System.err.println(cluster.describe() + "\nLogs: " + comparison.logs());
        new Bench(options, cluster, comparison, results).measureAll(group.getValue(), json);
      }
    }
    return results;
  }

  /** Measures the workloads, and saves the report after each in case the run is interrupted. */
  private void measureAll(List<Workload> workloads, Path json) throws IOException {
    for (Workload workload : workloads) {
      workload.prepare(comparison);
    }
    comparison.start(options.variants());
    results.setups().add(describe(workloads));
    for (Workload workload : workloads) {
      measure(workload);
      results.save(json);
      if (options.profiler().isPresent()) {
        profile(workload, options.profiler().get());
      }
    }
    caveats.addAll(RunWarnings.of(comparison.get(ShuffleVariant.FARO)));
  }

  private Map<String, Object> describe(List<Workload> workloads) throws IOException {
    Map<String, Object> setup = new LinkedHashMap<>();
    setup.put("workloads", workloads.stream().map(Workload::name).toList());
    setup.put("spark", comparison.get(ShuffleVariant.FARO).call(SparkSession::version));
    setup.put("java", Runtime.version().toString());
    setup.put("machineCores", MACHINE_CORES);
    cluster.link().ifPresent(link -> setup.put("link", link));
    setup.put("warmups", options.warmups());
    options.variants().forEach(each -> setup.put(each.label(), each.redactedSettings(cluster)));
    return setup;
  }

  /** Fails early if /dev/shm is too small for tuned stock. Containers often have only 64 MiB. */
  private static void checkRoomInMemory(BenchOptions options) {
    long needed = options.workloads().stream().mapToLong(Workload::bytes).max().orElse(0);
    long free = Path.of(ShuffleVariant.MEMORY_FOLDER).toFile().getUsableSpace();
    if (free < needed) {
      throw new CommandException(
          "tuned stock needs %s in %s, which has %s free; enlarge it, lower --rows-per-core or pass --no-tuned"
              .formatted(Table.bytes(needed), ShuffleVariant.MEMORY_FOLDER, Table.bytes(free)));
    }
  }

  private void profile(Workload workload, String library) throws IOException {
    CpuProfile profile =
        comparison
            .get(ShuffleVariant.FARO)
            .call(
                spark ->
                    MetricsCollector.measure(
                        spark, same -> CpuProfile.of(same, library, workload::run)))
            .result();
    Files.write(comparison.logs().resolve(workload.name() + ".collapsed"), profile.stacks());
    caveats.add("CPU time of " + workload.name() + " on Faro: " + profile.shares() + ".");
  }

  /** Returns the records shuffled. RAPIDS counts batches, so there it estimates from the bytes. */
  private long shuffledRecords(JobMetrics run) {
    return cluster.rapids().isPresent() ? run.shuffledBytes() / Long.BYTES : run.shuffledRecords();
  }

  /** Computes the right digest as a measured job, because that removes its shuffles afterwards. */
  private String expectedBy(ShuffleVariant variant, Workload workload) throws IOException {
    return comparison
        .get(variant)
        .call(spark -> MetricsCollector.measure(spark, workload::expected))
        .result();
  }

  /** Gives a run's jobs that description, in Spark's UI and event log. */
  private static Job<String> described(Workload workload, String description) {
    return spark -> {
      spark.sparkContext().setJobDescription(description);
      try {
        return workload.run(spark);
      } finally {
        spark.sparkContext().setJobDescription(null);
      }
    };
  }

  private void measure(Workload workload) throws IOException {
    ShuffleVariant first = options.variants().get(0);
    String expected = expectedBy(first, workload);
    for (ShuffleVariant other : options.variants()) {
      if (other != first) {
        // Every variant does this work, so that none starts the timed runs with a warmer JIT.
        expectedBy(other, workload);
      }
    }
    Map<ShuffleVariant, List<JobMetrics>> runs = new EnumMap<>(ShuffleVariant.class);
    Set<ShuffleVariant> wrong = EnumSet.noneOf(ShuffleVariant.class);
    for (int round = -options.warmups(); round < options.repeats(); round++) {
      String step = round < 0 ? "warm-up" : "run " + (round + 1) + " of " + options.repeats();
      String title = workload.name() + ", " + step;
      List<String> times = new ArrayList<>();
      for (ShuffleVariant variant : comparison.runOrder(round)) {
        Application application = comparison.get(variant);
        MetricsCollector.Measured<String> run =
            application.call(spark -> MetricsCollector.measure(spark, described(workload, title)));
        if (!run.result().equals(expected)) {
          wrong.add(variant);
          caveats.add(
              "%s on %s gave %s, not %s."
                  .formatted(workload.name(), variant.label(), run.result(), expected));
        } else if (shuffledRecords(run.metrics()) < workload.records()) {
          wrong.add(variant);
          caveats.add(
              "%s on %s shuffled only %d records."
                  .formatted(workload.name(), variant.label(), shuffledRecords(run.metrics())));
        }
        if (round >= 0) {
          runs.computeIfAbsent(variant, unused -> new ArrayList<>()).add(run.metrics());
          caveats.addAll(RunWarnings.of(variant, run.metrics()));
        }
        times.add(variant.label() + " " + Table.decimal(run.metrics().wallSeconds()) + " s");
      }
      System.err.println(title + ": " + String.join(", ", times));
    }
    List<JobMetrics> faro = runs.getOrDefault(ShuffleVariant.FARO, List.of());
    List<JobMetrics> stock = runs.getOrDefault(ShuffleVariant.STOCK, List.of());
    runs.forEach(
        (variant, own) ->
            workloadResults.add(
                WorkloadResult.of(workload, variant, own, faro, stock, !wrong.contains(variant))));
  }
}
