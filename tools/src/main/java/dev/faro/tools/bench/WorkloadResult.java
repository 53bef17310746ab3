package dev.faro.tools.bench;

import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.JobMetrics;
import dev.faro.tools.cluster.ShuffleVariant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One variant's timed runs of one workload: a line of the table, and an entry of the JSON.
 *
 * @param wallOverFaro this variant's median wall time over Faro's
 * @param wireBytes what crossed the test hosts' links in a mean run, or zero without such hosts
 * @param wireOverStock those bytes over stock's, or zero without such hosts
 * @param correct whether every run gave the right result, the warm-ups too
 */
record WorkloadResult(
    String workload,
    long records,
    String shuffle,
    SampleStats wallSeconds,
    SampleStats cpuSeconds,
    double wallOverFaro,
    double cpuOverFaro,
    long peakBytes,
    long shuffledBytes,
    long wireBytes,
    double wireOverStock,
    String tier,
    String route,
    long stagedBytes,
    boolean correct,
    List<JobMetrics> runs) {

  static WorkloadResult of(
      Workload workload,
      ShuffleVariant variant,
      List<JobMetrics> runs,
      List<JobMetrics> faroRuns,
      List<JobMetrics> stockRuns,
      boolean correct) {
    return of(
        workload.name(), workload.records(), variant.label(), runs, faroRuns, stockRuns, correct);
  }

  /** Adds a total for each variant that ran several TPC-H queries, summed round by round. */
  static List<WorkloadResult> withTpchTotal(List<WorkloadResult> workloadResults) {
    Map<String, List<WorkloadResult>> queries =
        workloadResults.stream()
            .filter(each -> each.workload.startsWith(TpchQuery.PREFIX))
            .collect(
                Collectors.groupingBy(
                    WorkloadResult::shuffle, LinkedHashMap::new, Collectors.toList()));
    List<WorkloadResult> faro = queries.getOrDefault(ShuffleVariant.FARO.label(), List.of());
    List<WorkloadResult> stock = queries.getOrDefault(ShuffleVariant.STOCK.label(), List.of());
    List<WorkloadResult> all = new ArrayList<>(workloadResults);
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
                    rounds(stock),
                    own.stream().allMatch(WorkloadResult::correct)));
          }
        });
    return all;
  }

  private static List<JobMetrics> rounds(List<WorkloadResult> queries) {
    return IntStream.range(0, queries.stream().mapToInt(query -> query.runs.size()).min().orElse(0))
        .mapToObj(
            round -> JobMetrics.sum(queries.stream().map(query -> query.runs.get(round)).toList()))
        .toList();
  }

  private static WorkloadResult of(
      String workload,
      long records,
      String shuffle,
      List<JobMetrics> runs,
      List<JobMetrics> faroRuns,
      List<JobMetrics> stockRuns,
      boolean correct) {
    JobMetrics mean = JobMetrics.mean(runs);
    long stockWireBytes = JobMetrics.mean(stockRuns).wireBytes();
    // Spark's metrics do not say where RAPIDS' shuffles keep their output, or how it travels.
    boolean rapidsOwn =
        shuffle.equals(ShuffleVariant.UCX.label())
            || shuffle.equals(ShuffleVariant.MULTITHREADED.label());
    return new WorkloadResult(
        workload,
        records,
        shuffle,
        wall(runs),
        cpu(runs),
        wall(runs).median() / wall(faroRuns).median(),
        cpu(runs).median() / cpu(faroRuns).median(),
        mean.peakBytes(),
        mean.shuffledBytes(),
        mean.wireBytes(),
        stockWireBytes == 0 ? 0 : (double) mean.wireBytes() / stockWireBytes,
        rapidsOwn ? "RAPIDS'" : mean.tier(),
        rapidsOwn ? "RAPIDS'" : mean.route(),
        mean.counter("serve.bytes.staged"),
        correct,
        runs);
  }

  static boolean haveWireBytes(List<WorkloadResult> workloadResults) {
    return workloadResults.stream().anyMatch(each -> each.wireBytes > 0);
  }

  static Table table(List<WorkloadResult> workloadResults) {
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
            "on the wire",
            "/ stock",
            "result",
            "staged",
            "tier",
            "route");
    for (WorkloadResult each : workloadResults) {
      table.add(
          each.workload,
          each.shuffle,
          each.wallSeconds.toString(),
          Table.decimal(each.wallOverFaro),
          each.cpuSeconds.toString(),
          Table.decimal(each.cpuOverFaro),
          Table.bytes(each.peakBytes),
          Table.bytes(each.shuffledBytes),
          each.wireBytes > 0 ? Table.bytes(each.wireBytes) : "",
          each.wireBytes > 0 ? Table.decimal(each.wireOverStock) : "",
          each.correct ? "right" : "WRONG",
          Table.bytes(each.stagedBytes),
          each.tier,
          each.route);
    }
    return table.withoutEmptyColumns();
  }

  private static SampleStats wall(List<JobMetrics> runs) {
    return SampleStats.of(runs.stream().mapToDouble(JobMetrics::wallSeconds));
  }

  private static SampleStats cpu(List<JobMetrics> runs) {
    return SampleStats.of(runs.stream().mapToDouble(JobMetrics::cpuSeconds));
  }
}
