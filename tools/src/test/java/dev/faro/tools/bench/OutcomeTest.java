package dev.faro.tools.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.tools.cluster.Contender;
import dev.faro.tools.cluster.Measurement;
import dev.faro.tools.tpch.TpchData;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OutcomeTest {
  private static List<Measurement> runs(double... seconds) {
    return DoubleStream.of(seconds).mapToObj(each -> new Measurement(each, Map.of())).toList();
  }

  @Test
  void theRatioIsOfMediansAndAWrongResultIsShown() {
    Outcome stock =
        Outcome.of(new Repartition(64, 1), Contender.STOCK, runs(90, 5, 6), runs(3, 1), false);
    assertThat(stock.wallSeconds()).isEqualTo(new Spread(6, 5, 90));
    assertThat(stock.wallOverFaro()).isEqualTo(3);
    assertThat(Outcome.table(List.of(stock)).toString()).contains("6.00 (5.00-90.00)", "WRONG");
  }

  @Test
  void reportsJoinWithTheLastWinningAndNamesStayText(@TempDir Path folder) throws IOException {
    Path first = report(folder.resolve("first.json"), "<a>", 4);
    Path second = report(folder.resolve("second.json"), "b", 6);
    Path third = report(folder.resolve("third.json"), "<a>", 8);

    Results joined = Results.join(List.of(first, second, third));

    assertThat(joined.results()).map(Outcome::wallOverFaro).containsExactly(3.0, 4.0);
    assertThat(folder.resolve("third.svg")).content().contains("&lt;a&gt;", "4.00 over stock");
    assertThatThrownBy(() -> Results.join(List.of(folder.resolve("third.svg"))))
        .hasMessageContaining("--json");
  }

  @Test
  void tpchQueriesAreSummedRoundByRound() {
    List<Outcome> outcomes = new ArrayList<>();
    for (int query : List.of(1, 2)) {
      Workload workload = new TpchQuery(TpchData.under(Path.of("cache"), 1), query);
      outcomes.add(Outcome.of(workload, Contender.STOCK, runs(3 * query), runs(1), true));
      outcomes.add(Outcome.of(workload, Contender.FARO, runs(1), runs(1), true));
    }

    assertThat(Outcome.withTpchTotal(outcomes).subList(4, 6))
        .map(Outcome::wallOverFaro)
        .containsExactly(4.5, 1.0);
  }

  private static Path report(Path file, String workload, double stockSeconds) throws IOException {
    Results results = new Results();
    results
        .results()
        .add(
            Outcome.of(
                new Repartition(workload, 1, 1, 1, Map.of()),
                Contender.STOCK,
                runs(stockSeconds),
                runs(2),
                true));
    results.publish(file);
    return file;
  }
}
