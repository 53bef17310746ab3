package dev.faro.jobs.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.jobs.cli.Command;
import dev.faro.jobs.cli.CommandException;
import dev.faro.jobs.cli.Table;
import dev.faro.jobs.cluster.Application;
import dev.faro.jobs.cluster.Arena;
import dev.faro.jobs.cluster.Caveats;
import dev.faro.jobs.cluster.Contender;
import dev.faro.jobs.cluster.Installation;
import dev.faro.jobs.cluster.Measurement;
import dev.faro.jobs.cluster.Meter;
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
import org.apache.spark.sql.SparkSession;

/** The program behind {@code bin/bench}. */
public final class Bench {
  private static final int MACHINE_CORES = Runtime.getRuntime().availableProcessors();

  private final BenchOptions options;
  private final Arena arena;
  private final List<Outcome> outcomes = new ArrayList<>();
  private final List<String> caveats = new ArrayList<>();

  private Bench(BenchOptions options, Arena arena) {
    this.options = options;
    this.arena = arena;
  }

  public static void main(String[] args) {
    Command.exitAfter(
        "bench",
        () -> {
          BenchOptions options = BenchOptions.parse(List.of(args), MACHINE_CORES);
          Installation installed = Installation.fromProperties("spark.home");
          try (Arena arena = new Arena("bench", installed, options.cluster())) {
            return new Bench(options, arena).run();
          }
        });
  }

  private boolean run() throws IOException {
    Path json = options.json().orElse(arena.logs().resolve("results.json")).toAbsolutePath();
    if (Files.isDirectory(json)) {
      throw new CommandException("--json must name a file, and " + json + " is a folder");
    }
    Files.createDirectories(json.resolveSibling(""));
    if (options.contenders().contains(Contender.TUNED)) {
      checkRoomInMemory();
    }
    arena.start(options.contenders());
    for (Workload workload : options.workloads()) {
      measure(workload);
    }
    caveats.addAll(Caveats.of(arena.get(Contender.FARO)));
    writeJson(json);

    System.out.println("\n" + options.cluster().describe() + "\n\n" + Outcome.table(outcomes));
    System.out.println(
        "Median (least-most) of "
            + options.repeats()
            + " runs. Shuffled bytes are compressed for stock only.");
    caveats.forEach(System.out::println);
    System.out.println("JSON: " + json + "\nLogs: " + arena.logs());
    return outcomes.stream().allMatch(Outcome::correct);
  }

  /** Containers often have only 64 MiB there, which would fail the run minutes later. */
  private void checkRoomInMemory() {
    long needed = options.workloads().stream().mapToLong(Workload::bytes).max().orElse(0);
    long free = Path.of(Contender.MEMORY_FOLDER).toFile().getUsableSpace();
    if (free < needed) {
      throw new CommandException(
          "tuned stock needs %s in %s, which has %s free; enlarge it, lower --rows-per-core or pass --no-tuned"
              .formatted(Table.bytes(needed), Contender.MEMORY_FOLDER, Table.bytes(free)));
    }
  }

  private void measure(Workload workload) throws IOException {
    String expected = arena.get(Contender.STOCK).call(workload::expected);
    for (Contender other : options.contenders()) {
      if (other != Contender.STOCK) {
        // Else stock would start with warmer code.
        arena.get(other).call(workload::expected);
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
        } else if (run.cost().shuffledRecords() < workload.records()) {
          wrong.add(contender);
          caveats.add(
              "%s on %s shuffled only %d records."
                  .formatted(workload.name(), contender.label(), run.cost().shuffledRecords()));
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

  private void writeJson(Path file) throws IOException {
    Map<String, Object> settings = new LinkedHashMap<>();
    options.contenders().forEach(each -> settings.put(each.label(), each.shown(options.cluster())));
    Map<String, Object> report = new LinkedHashMap<>();
    report.put("spark", arena.get(Contender.STOCK).call(SparkSession::version));
    report.put("java", Runtime.version().toString());
    report.put("machineCores", MACHINE_CORES);
    report.put("warmups", options.warmups());
    report.put("settings", settings);
    report.put("results", outcomes);
    report.put("caveats", caveats);
    new ObjectMapper().writerWithDefaultPrettyPrinter().writeValue(file.toFile(), report);
  }
}
