package dev.faro.shuffle.metrics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.faro.shuffle.metrics.FaroEvent.Executor;
import dev.faro.shuffle.metrics.FaroEvent.Fill;
import dev.faro.shuffle.metrics.FaroEvent.PoolUse;
import dev.faro.shuffle.metrics.FaroEvent.Shuffle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.apache.spark.util.JsonProtocol;
import org.junit.jupiter.api.Test;

class SummaryTest {
  private static final String HOST = Counter.WRITE_HOST.key();

  private static FaroEvent event(int version, Shuffle shuffle, PoolUse use) {
    return new FaroEvent(version, "0.2.0", List.of(shuffle), List.of(), List.of(use), List.of());
  }

  /** Every later release must pass this test, with the same file. */
  @Test
  void readsTheStoredSampleOfFormatOne() throws IOException {
    Summary summary = new Summary();
    for (String line : Files.readAllLines(Path.of("src/test/resources/event-log-format-1.json"))) {
      if (JsonProtocol.sparkEventFromJson(line) instanceof FaroEvent event) {
        summary.add(event);
      }
    }

    Summary.View view = summary.view();
    assertThat(view.release()).isEqualTo("0.2.0");
    assertThat(view.shuffles())
        .containsExactly(
            new Shuffle(
                0,
                1,
                "<b>daily</b>",
                "",
                Map.of(
                    "write.bytes.host", 66_754_112L,
                    "write.bytes.disk", 34_150_912L,
                    "read.bytes.local", 50_452_512L,
                    "read.bytes.ucx", 50_452_512L,
                    "read.bytes.ucx.cma", 50_452_512L,
                    "read.gets", 135L,
                    "read.waitMillis", 78L,
                    "serve.bytes.staged", 17_075_456L)),
            new Shuffle(1, 4, "<b>daily</b>", "spark.shuffle.faro.enabled is false", Map.of()));
    assertThat(view.executors()).extracting(Executor::id).containsExactly("0", "1");
    Executor first = view.executors().get(0);
    assertThat(first.host()).isEqualTo("127.0.0.1");
    assertThat(first.ucx()).isEqualTo("the bundled UCX 1.22.0");
    assertThat(first.pools()).containsEntry("host", new Fill(33_377_216, 33_554_432, 17_075_456));
    assertThat(first.counters()).containsEntry(HOST, 33_377_056L).containsEntry("read.gets", 67L);
    assertThat(view.poolUse())
        .hasSize(5)
        .endsWith(new PoolUse(1798603669277L, 66_754_432, 0, 34_150_912));
    assertThat(view.warnings())
        .singleElement()
        .satisfies(
            warning -> {
              assertThat(warning.jvm()).isEqualTo("driver");
              assertThat(warning.text()).startsWith("Faro leaves shuffles to Spark's sort shuffle");
            });
    assertThat(String.join("\n", summary.sentences()))
        .contains(
            "63.7 MiB to host memory",
            "32.6 MiB to disk",
            "48.1 MiB by cma",
            "host pool is too small");
  }

  @Test
  void staysSmallAndExactInAnEndlessJob() {
    Summary summary = new Summary();
    for (int id = 0; id < 5000; id++) {
      Shuffle shuffle = new Shuffle(id, id, "batch", "", Map.of(HOST, 3L));
      summary.add(event(1, shuffle, new PoolUse(1000L * id, id == 77 ? 9999 : 1, 0, 0)));
    }

    Summary.View view = summary.view();
    assertThat(view.served()).isEqualTo(5000);
    assertThat(view.totals()).containsEntry(HOST, 15_000L);
    assertThat(view.shuffles())
        .hasSize(Summary.MAX_ROWS)
        .last()
        .extracting(Shuffle::id)
        .isEqualTo(4999);
    assertThat(view.poolUse())
        .hasSizeLessThanOrEqualTo(Summary.MAX_ROWS)
        .contains(new PoolUse(77_000, 9999, 0, 0));
  }

  @Test
  void countsAShuffleOnceWhenItsStageRunsAgain() {
    Summary summary = new Summary();
    PoolUse use = new PoolUse(0, 0, 0, 0);

    summary.add(event(1, new Shuffle(0, 4, "first", "", Map.of(HOST, 1L)), use));
    summary.add(event(1, Shuffle.ofCounters(0, Map.of(HOST, 2L)), use));
    summary.add(event(1, new Shuffle(0, 9, "again", "", Map.of(HOST, 4L)), use));

    assertThat(summary.view().served()).isOne();
    assertThat(summary.view().shuffles())
        .containsExactly(new Shuffle(0, 4, "first", "", Map.of(HOST, 7L)));
  }

  @Test
  void skipsALaterFormatAndSaysSo() {
    Summary summary = new Summary();

    summary.add(event(2, Shuffle.ofCounters(0, Map.of(HOST, 1L)), new PoolUse(0, 0, 0, 0)));

    assertThat(summary.view().totals()).isEmpty();
    assertThat(summary.sentences()).anyMatch(sentence -> sentence.contains("later format"));
  }

  @Property(tries = 200, seed = "1")
  void anyNameSurvivesSparksJsonAndStaysTextInTheTab(@ForAll String text, @ForAll long bytes) {
    String name = "<u>" + text;
    FaroEvent event =
        event(1, new Shuffle(0, 0, name, name, Map.of(HOST, bytes)), new PoolUse(5, 1, 2, 3));
    Summary summary = new Summary();

    String json = JsonProtocol.sparkEventToJsonString(event);
    summary.add((FaroEvent) JsonProtocol.sparkEventFromJson(json));

    assertThat(json).doesNotContain("\n");
    assertThat(summary.view().shuffles()).isEqualTo(event.shuffles());
    assertThat(Page.ofHistory(summary.view())).doesNotContain("<u>").contains("&lt;u&gt;");
  }

  @Property(tries = 100, seed = "2")
  void aTasksReportSurvivesTheWireAndAPartOfItIsRefused(
      @ForAll @Size(max = 5) Map<Integer, Long> bytesByShuffle, @ForAll @IntRange int cut) {
    UnsentCounts counts = new UnsentCounts();
    bytesByShuffle.forEach((id, bytes) -> counts.add(id, Counter.WRITE_HOST, bytes));
    TaskReport report = new TaskReport(MonitorTest.report("7", 1), counts.take());
    byte[] bytes = report.toBytes();

    assertThat(counts.take()).isEmpty();
    assertThat(TaskReport.fromBytes(bytes)).isEqualTo(report);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> TaskReport.fromBytes(Arrays.copyOf(bytes, cut % bytes.length)));
  }
}
