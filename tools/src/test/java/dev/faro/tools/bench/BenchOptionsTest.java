package dev.faro.tools.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cluster.ShuffleVariant;
import dev.faro.tools.launcher.Link;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchOptionsTest {
  private static BenchOptions parseOnTwoCores(String line) {
    return BenchOptions.parse(List.of(line.split(" ", -1)), 2, Path.of("cache"));
  }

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

  @ParameterizedTest
  @CsvSource({
    "--link 100mbit, 100000000, 0",
    "--link 2.5Gbit --delay 0.25, 2500000000, 250",
    "--link=500kbit --delay=0, 500000, 0",
    "--delay 2, 0, 2000"
  })
  void readsRateAndDelay(String line, long bitsPerSecond, long delayMicros) {
    assertThat(parseOnTwoCores(line).cluster().withDefaults(Map.of()).link())
        .contains(new Link(bitsPerSecond, delayMicros));
  }

  @Test
  void zstdReplacesTunedOnALink() {
    assertThat(parseOnTwoCores("--link 1gbit").variants())
        .containsExactly(ShuffleVariant.STOCK, ShuffleVariant.ZSTD, ShuffleVariant.FARO);
    assertThat(parseOnTwoCores("--link 1gbit --no-tuned").variants())
        .containsExactly(ShuffleVariant.STOCK, ShuffleVariant.FARO);
  }

  @ParameterizedTest
  @CsvSource({
    "--link 100, such as 100mbit",
    "--link 100mbps, such as 100mbit",
    "--link 0mbit, from 100kbit",
    "--link 999gbit, to 100gbit",
    "--delay 2ms, milliseconds",
    "--delay -1, milliseconds",
    "--delay 1001, to 1000",
    "--link 1gbit --master local, --master",
    "--delay 2 --rapids rapids.jar, cannot be combined with --rapids",
    "--link 1gbit --workloads service, shuffle service",
    "--link 1gbit --conf spark.shuffle.service.enabled=true, shuffle service",
    "--workloads one-block --executors 1, --executors 2"
  })
  void refusesWhatCannotRun(String line, String message) {
    assertThatThrownBy(() -> parseOnTwoCores(line))
        .isInstanceOf(CommandException.class)
        .hasMessageContaining(message);
  }

  @Test
  void blockWorkloadsHaveTheirSizes() {
    List<Workload> workloads = parseOnTwoCores("--workloads one-block,blocks-64k").workloads();

    assertThat(workloads).map(Workload::bytes).containsExactly(1L << 30, 256L << 20);
    assertThat(workloads.get(0).settings()).containsValue("1280m");
  }
}
