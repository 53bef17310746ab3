package dev.faro.tools.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.tools.cluster.JobMetrics;
import dev.faro.tools.cluster.ShuffleVariant;
import dev.faro.tools.tpch.TpchData;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkloadResultTest {
  private static List<JobMetrics> runs(double... seconds) {
    return DoubleStream.of(seconds).mapToObj(each -> new JobMetrics(each, Map.of())).toList();
  }

  @Test
  void theRatioIsOfMediansAndAWrongResultIsShown() {
    WorkloadResult stock =
        WorkloadResult.of(
            new Repartition(64, 1),
            ShuffleVariant.STOCK,
            runs(90, 5, 6),
            runs(3, 1),
            List.of(),
            false);
    assertThat(stock.wallSeconds()).isEqualTo(new SampleStats(6, 5, 90));
    assertThat(stock.wallOverFaro()).isEqualTo(3);
    assertThat(WorkloadResult.table(List.of(stock)).toString())
        .contains("6.00 (5.00-90.00)", "WRONG")
        .doesNotContain("wire");
  }

  @Test
  void wireBytesAreAShareOfStocks() {
    List<WorkloadResult> results = new ArrayList<>();
    for (int query : List.of(1, 2)) {
      Workload workload = new TpchQuery(TpchData.under(Path.of("cache"), 1), query);
      List<JobMetrics> stock = sending(4096L * query);
      List<JobMetrics> faro = sending(3072);
      results.add(WorkloadResult.of(workload, ShuffleVariant.STOCK, stock, faro, stock, true));
      results.add(WorkloadResult.of(workload, ShuffleVariant.FARO, faro, faro, stock, true));
    }

    assertThat(WorkloadResult.withTpchTotal(results))
        .map(WorkloadResult::wireOverStock)
        .containsExactly(1.0, 0.75, 1.0, 0.375, 1.0, 0.5);
    assertThat(WorkloadResult.table(results).toString())
        .contains("on the wire")
        .containsPattern("3.0 KiB +0.75");
  }

  private static List<JobMetrics> sending(long bytes) {
    return List.of(new JobMetrics(1, Map.of("link.bytesSent", bytes)));
  }

  @Test
  void reportsJoinWithTheLastWinningAndNamesStayText(@TempDir Path folder) throws IOException {
    Path first = report(folder.resolve("first.json"), "<a>", 4);
    Path second = report(folder.resolve("second.json"), "b", 6);
    Path third = report(folder.resolve("third.json"), "<a>", 8);

    BenchReport joined = BenchReport.join(List.of(first, second, third));

    assertThat(joined.results()).map(WorkloadResult::wallOverFaro).containsExactly(3.0, 4.0);
    assertThat(folder.resolve("third.svg")).content().contains("&lt;a&gt;", "4.00 over stock");
    assertThatThrownBy(() -> BenchReport.join(List.of(folder.resolve("third.svg"))))
        .hasMessageContaining("--json");
  }

  @Test
  void tpchQueriesAreSummedRoundByRound() {
    List<WorkloadResult> workloadResults = new ArrayList<>();
    for (int query : List.of(1, 2)) {
      Workload workload = new TpchQuery(TpchData.under(Path.of("cache"), 1), query);
      workloadResults.add(
          WorkloadResult.of(
              workload, ShuffleVariant.STOCK, runs(3 * query), runs(1), List.of(), true));
      workloadResults.add(
          WorkloadResult.of(workload, ShuffleVariant.FARO, runs(1), runs(1), List.of(), true));
    }

    assertThat(WorkloadResult.withTpchTotal(workloadResults).subList(4, 6))
        .map(WorkloadResult::wallOverFaro)
        .containsExactly(4.5, 1.0);
  }

  private static Path report(Path file, String workload, double stockSeconds) throws IOException {
    BenchReport results = new BenchReport();
    results
        .results()
        .add(
            WorkloadResult.of(
                new Repartition(workload, 1, 1, 1, Map.of()),
                ShuffleVariant.STOCK,
                runs(stockSeconds),
                runs(2),
                List.of(),
                true));
    results.publish(file);
    return file;
  }
}
