package dev.faro.tools.bench;

import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.Contender;
import dev.faro.tools.cluster.Measurement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One contender's timed runs of one workload: a line of the table, and an entry of the JSON.
 *
 * @param wallOverFaro this contender's median wall time over Faro's
 * @param correct whether every run gave the right result, the warm-ups too
 */
record Outcome(
    String workload,
    long records,
    String shuffle,
    Spread wallSeconds,
    Spread cpuSeconds,
    double wallOverFaro,
    double cpuOverFaro,
    long peakBytes,
    long shuffledBytes,
    String tier,
    String route,
    long stagedBytes,
    boolean correct,
    List<Measurement> runs) {

  static Outcome of(
      Workload workload,
      Contender contender,
      List<Measurement> runs,
      List<Measurement> faroRuns,
      boolean correct) {
    return of(workload.name(), workload.records(), contender.label(), runs, faroRuns, correct);
  }

  /** Adds a line for each shuffle on which several TPC-H queries ran. Its nth run is all theirs. */
  static List<Outcome> withTpchTotal(List<Outcome> outcomes) {
    Map<String, List<Outcome>> queries =
        outcomes.stream()
            .filter(each -> each.workload.startsWith(TpchQuery.PREFIX))
            .collect(
                Collectors.groupingBy(Outcome::shuffle, LinkedHashMap::new, Collectors.toList()));
    List<Outcome> faro = queries.getOrDefault(Contender.FARO.label(), List.of());
    List<Outcome> all = new ArrayList<>(outcomes);
    queries.forEach(
        (shuffle, own) -> {
          if (own.size() > 1 && own.size() == faro.size()) {
            all.add(
                of(
                    "tpch, " + own.size() + " queries",
                    0,
                    shuffle,
                    rounds(own),
                    rounds(faro),
                    own.stream().allMatch(Outcome::correct)));
          }
        });
    return all;
  }

  private static List<Measurement> rounds(List<Outcome> queries) {
    return IntStream.range(0, queries.stream().mapToInt(query -> query.runs.size()).min().orElse(0))
        .mapToObj(
            round -> Measurement.sum(queries.stream().map(query -> query.runs.get(round)).toList()))
        .toList();
  }

  private static Outcome of(
      String workload,
      long records,
      String shuffle,
      List<Measurement> runs,
      List<Measurement> faroRuns,
      boolean correct) {
    Measurement mean = Measurement.mean(runs);
    // Spark's metrics do not say where RAPIDS' shuffles keep their output, or how it travels.
    boolean rapidsOwn =
        shuffle.equals(Contender.UCX.label()) || shuffle.equals(Contender.MULTITHREADED.label());
    return new Outcome(
        workload,
        records,
        shuffle,
        wall(runs),
        cpu(runs),
        wall(runs).median() / wall(faroRuns).median(),
        cpu(runs).median() / cpu(faroRuns).median(),
        mean.peakBytes(),
        mean.shuffledBytes(),
        rapidsOwn ? "RAPIDS'" : mean.tier(),
        rapidsOwn ? "RAPIDS'" : mean.route(),
        mean.counter("serve.bytes.staged"),
        correct,
        runs);
  }

  static Table table(List<Outcome> outcomes) {
    Table table =
        new Table(
            "workload",
            "shuffle",
            "wall s",
            "/ Faro",
            "executor CPU s",
            "/ Faro",
            "peak memory",
            "shuffled",
            "result",
            "staged",
            "tier",
            "route");
    for (Outcome each : outcomes) {
      table.add(
          each.workload,
          each.shuffle,
          each.wallSeconds.toString(),
          Table.decimal(each.wallOverFaro),
          each.cpuSeconds.toString(),
          Table.decimal(each.cpuOverFaro),
          Table.bytes(each.peakBytes),
          Table.bytes(each.shuffledBytes),
          each.correct ? "right" : "WRONG",
          Table.bytes(each.stagedBytes),
          each.tier,
          each.route);
    }
    return table;
  }

  private static Spread wall(List<Measurement> runs) {
    return Spread.of(runs.stream().mapToDouble(Measurement::wallSeconds));
  }

  private static Spread cpu(List<Measurement> runs) {
    return Spread.of(runs.stream().mapToDouble(Measurement::cpuSeconds));
  }
}
