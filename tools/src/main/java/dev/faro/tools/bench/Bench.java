package dev.faro.tools.bench;

import dev.faro.tools.cli.Command;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.Application;
import dev.faro.tools.cluster.Arena;
import dev.faro.tools.cluster.Caveats;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.Contender;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.cluster.Measurement;
import dev.faro.tools.cluster.Meter;
import dev.faro.tools.cluster.Profile;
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
  private final Arena arena;
  private final Results results;
  private final List<Outcome> outcomes;
  private final List<String> caveats;

  private Bench(BenchOptions options, ClusterSpec cluster, Arena arena, Results results) {
    this.options = options;
    this.cluster = cluster;
    this.arena = arena;
    this.results = results;
    this.outcomes = results.results();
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
                  : Results.join(options.join()))
              .publish(json);
        });
  }

  private static Results run(BenchOptions options, Installation installed, Path json)
      throws IOException {
    if (options.contenders().contains(Contender.TUNED) && options.cluster().isOnThisMachine()) {
      checkRoomInMemory(options);
    }
    Results results = new Results();
    Map<Map<String, String>, List<Workload>> bySettings =
        options.workloads().stream()
            .collect(
                Collectors.groupingBy(Workload::settings, LinkedHashMap::new, Collectors.toList()));
    for (Map.Entry<Map<String, String>, List<Workload>> group : bySettings.entrySet()) {
      ClusterSpec cluster = options.cluster().withDefaults(group.getKey());
      try (Arena arena = new Arena("bench", installed, cluster)) {
        System.err.println(cluster.describe() + "\nLogs: " + arena.logs());
        new Bench(options, cluster, arena, results).measureAll(group.getValue(), json);
      }
    }
    return results;
  }

  /** Saves after each workload, so that a run that is cut short keeps what it has. */
  private void measureAll(List<Workload> workloads, Path json) throws IOException {
    for (Workload workload : workloads) {
      workload.prepare(arena);
    }
    arena.start(options.contenders());
    results.setups().add(describe(workloads));
    for (Workload workload : workloads) {
      measure(workload);
      results.save(json);
      if (options.profiler().isPresent()) {
        profile(workload, options.profiler().get());
      }
    }
    caveats.addAll(Caveats.of(arena.get(Contender.FARO)));
  }

  private Map<String, Object> describe(List<Workload> workloads) throws IOException {
    Map<String, Object> setup = new LinkedHashMap<>();
    setup.put("workloads", workloads.stream().map(Workload::name).toList());
    setup.put("spark", arena.get(Contender.FARO).call(SparkSession::version));
    setup.put("java", Runtime.version().toString());
    setup.put("machineCores", MACHINE_CORES);
    setup.put("warmups", options.warmups());
    options.contenders().forEach(each -> setup.put(each.label(), each.shown(cluster)));
    return setup;
  }

  /** Containers often have only 64 MiB there, which would fail the run minutes later. */
  private static void checkRoomInMemory(BenchOptions options) {
    long needed = options.workloads().stream().mapToLong(Workload::bytes).max().orElse(0);
    long free = Path.of(Contender.MEMORY_FOLDER).toFile().getUsableSpace();
    if (free < needed) {
      throw new CommandException(
          "tuned stock needs %s in %s, which has %s free; enlarge it, lower --rows-per-core or pass --no-tuned"
              .formatted(Table.bytes(needed), Contender.MEMORY_FOLDER, Table.bytes(free)));
    }
  }

  private void profile(Workload workload, String library) throws IOException {
    Profile profile =
        arena
            .get(Contender.FARO)
            .call(spark -> Meter.measure(spark, same -> Profile.of(same, library, workload::run)))
            .result();
    Files.write(arena.logs().resolve(workload.name() + ".collapsed"), profile.stacks());
    caveats.add("CPU time of " + workload.name() + " on Faro: " + profile.shares() + ".");
  }

  /** RAPIDS counts a whole batch as a record, so its bytes must show that the rows crossed. */
  private long shuffledRecords(Measurement run) {
    return cluster.rapids().isPresent() ? run.shuffledBytes() / Long.BYTES : run.shuffledRecords();
  }

  /** The meter removes the job's shuffles, which would otherwise fill memory in the timed runs. */
  private String expectedBy(Contender contender, Workload workload) throws IOException {
    return arena.get(contender).call(spark -> Meter.measure(spark, workload::expected)).result();
  }

  private void measure(Workload workload) throws IOException {
    Contender first = options.contenders().get(0);
    String expected = expectedBy(first, workload);
    for (Contender other : options.contenders()) {
      if (other != first) {
        // Else the first would start with warmer code.
        expectedBy(other, workload);
      }
    }
    Map<Contender, List<Measurement>> runs = new EnumMap<>(Contender.class);
    Set<Contender> wrong = EnumSet.noneOf(Contender.class);
    for (int round = -options.warmups(); round < options.repeats(); round++) {
      List<String> times = new ArrayList<>();
      for (Contender contender : arena.inTurn(round)) {
        Application application = arena.get(contender);
        Meter.Measured<String> run = application.call(spark -> Meter.measure(spark, workload::run));
        if (!run.result().equals(expected)) {
          wrong.add(contender);
          caveats.add(
              "%s on %s gave %s, not %s."
                  .formatted(workload.name(), contender.label(), run.result(), expected));
        } else if (shuffledRecords(run.cost()) < workload.records()) {
          wrong.add(contender);
          caveats.add(
              "%s on %s shuffled only %d records."
                  .formatted(workload.name(), contender.label(), shuffledRecords(run.cost())));
        }
        if (round >= 0) {
          runs.computeIfAbsent(contender, unused -> new ArrayList<>()).add(run.cost());
          caveats.addAll(Caveats.of(contender, run.cost()));
        }
        times.add(contender.label() + " " + Table.decimal(run.cost().wallSeconds()) + " s");
      }
      String step = round < 0 ? "warm-up" : "run " + (round + 1) + " of " + options.repeats();
      System.err.println(workload.name() + ", " + step + ": " + String.join(", ", times));
    }
    List<Measurement> faro = runs.getOrDefault(Contender.FARO, List.of());
    runs.forEach(
        (contender, own) ->
            outcomes.add(Outcome.of(workload, contender, own, faro, !wrong.contains(contender))));
  }
}
