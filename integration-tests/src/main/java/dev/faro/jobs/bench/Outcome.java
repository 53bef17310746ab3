package dev.faro.jobs.bench;

import dev.faro.jobs.cli.Table;
import dev.faro.jobs.cluster.Contender;
import dev.faro.jobs.cluster.Measurement;
import java.util.List;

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
    Measurement mean = Measurement.mean(runs);
    return new Outcome(
        workload.name(),
        workload.records(),
        contender.label(),
        wall(runs),
        cpu(runs),
        wall(runs).median() / wall(faroRuns).median(),
        cpu(runs).median() / cpu(faroRuns).median(),
        mean.shuffledBytes(),
        mean.tier(),
        mean.route(),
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
