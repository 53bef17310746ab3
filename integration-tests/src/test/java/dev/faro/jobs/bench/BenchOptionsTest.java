package dev.faro.jobs.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.jobs.cluster.Contender;
import java.util.List;
import org.junit.jupiter.api.Test;

class BenchOptionsTest {
  @Test
  void byDefaultAllThreeRunEveryWorkloadThreeTimes() {
    BenchOptions options = BenchOptions.parse(List.of(), 16);
    assertThat(options.contenders()).containsExactly(Contender.values());
    assertThat(options.repeats()).isEqualTo(3);
    assertThat(options.workloads())
        .containsExactly(
            new Repartition(64, 32_000_000),
            new Repartition(200, 32_000_000),
            new Repartition(1000, 32_000_000));
  }

  @Test
  void oneWorkloadCanBeChosen() {
    BenchOptions options =
        BenchOptions.parse(
            List.of("--workloads=repartition-200", "--rows-per-core=5", "--no-tuned"), 2);
    assertThat(options.workloads()).containsExactly(new Repartition(200, 10));
    assertThat(options.contenders()).containsExactly(Contender.STOCK, Contender.FARO);
  }

  @Test
  void anUnknownWorkloadGetsTheList() {
    assertThatThrownBy(() -> BenchOptions.parse(List.of("--workloads=sort"), 2))
        .hasMessageContainingAll("'sort'", "repartition-64,repartition-200,repartition-1000");
  }
}
