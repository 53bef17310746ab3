package dev.faro.jobs.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.jobs.cluster.Contender;
import dev.faro.jobs.cluster.Measurement;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Test;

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
}
