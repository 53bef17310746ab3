package dev.faro.tools.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.tools.cluster.ShuffleVariant;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class BenchOptionsTest {
  @Test
  void byDefaultAllThreeRunTheRepartitionsThreeTimes() {
    BenchOptions options = BenchOptions.parse(List.of(), 16, Path.of("cache"));
    assertThat(options.variants())
        .containsExactly(ShuffleVariant.STOCK, ShuffleVariant.TUNED, ShuffleVariant.FARO);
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
            List.of("--workloads=repartition-200", "--rows-per-core=5", "--no-tuned"),
            2,
            Path.of("cache"));
    assertThat(options.workloads()).containsExactly(new Repartition(200, 10));
    assertThat(options.variants()).containsExactly(ShuffleVariant.STOCK, ShuffleVariant.FARO);
  }

  @Test
  void anUnknownWorkloadGetsTheList() {
    assertThatThrownBy(() -> BenchOptions.parse(List.of("--workloads=sort"), 2, Path.of("cache")))
        .hasMessageContainingAll("'sort'", "repartition-64,repartition-200,repartition-1000");
  }

  @Test
  void sixteenCoresGetTheFullSizes() {
    List<Workload> workloads =
        BenchOptions.parse(
                List.of("--workloads=values-256k,wide-maps,tpch,tpch-q3"), 16, Path.of("cache"))
            .workloads();

    assertThat(workloads).hasSize(24);
    assertThat(workloads.get(0).bytes()).isEqualTo(4L << 30);
    assertThat(workloads.get(1).settings()).containsValue((4L << 30) / 10 + "b");
    assertThat(((TpchQuery) workloads.get(2)).data().scale()).isEqualTo(2);
  }
}
