package dev.faro.shuffle.metrics;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import com.codahale.metrics.MetricRegistry;
import dev.faro.shuffle.metrics.FaroEvent.Fill;
import dev.faro.shuffle.metrics.Report.Rate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class MonitorTest {
  private static final long MIB = 1 << 20;

  private final Gauges gauges = new Gauges();
  private final ExecutorReports executors = new ExecutorReports(gauges);
  private final LogOnce log = new LogOnce();

  static Report report(String executor, long gets) {
    return report(executor, gets, Map.of("host", new Fill(MIB, 64 * MIB, 0)), List.of());
  }

  private static Report report(
      String executor, long gets, Map<String, Fill> pools, List<String> warnings) {
    return new Report(
        new Report.Origin(executor, "host-" + executor, "the bundled UCX 1.22.0"),
        Map.of(Counter.GETS.key(), gets),
        pools,
        new Rate(1, 2),
        new Rate(3, 4),
        warnings);
  }

  @Test
  void aReportSurvivesTheWireAndAnyOtherBytesAreRefused() {
    Report report = report("7", 5, Map.of("device", new Fill(1, 2, 3)), List.of("Faro ä"));
    byte[] bytes = report.toBytes();

    assertThat(Report.fromBytes(bytes)).isEqualTo(report);
    for (int length = 0; length < bytes.length; length++) {
      byte[] cut = Arrays.copyOf(bytes, length);
      assertThatIllegalArgumentException().isThrownBy(() -> executors.post(cut));
    }
    bytes[0]++;
    assertThatIllegalArgumentException().isThrownBy(() -> executors.post(bytes));
    assertThat(executors.reports()).isEmpty();
  }

  @Test
  void aThousandExecutorsSendAHundredReportsASecondAndLeaveNothingBehind() {
    MetricRegistry sparks = new MetricRegistry();
    sparks.register("faro", gauges.metricRegistry());
    AtomicInteger sent = new AtomicInteger();
    List<Reporter> reporters = new ArrayList<>();
    for (int id = 0; id < 1000; id++) {
      executors.post(report("" + id, 0).toBytes());
      reporters.add(
          new Reporter(
              bytes -> {
                sent.incrementAndGet();
                return executors.post(bytes);
              },
              log));
    }

    for (int second = 1; second <= 30; second++) {
      for (int id = 0; id < 1000; id++) {
        reporters.get(id).sendIfDue(report("" + id, second), SECONDS.toNanos(second));
      }
    }
    assertThat(sent).hasValue(30 * 100);

    executors.keepOnly(Set.of("10"));
    assertThat(executors.reports()).containsExactly(report("10", 21));
    assertThat(sparks.getNames()).hasSize(2 * Counter.values().length);
    assertThat(sparks.getGauges().get("faro.executor.10.read.gets").getValue()).isEqualTo(21L);
  }

  @Test
  void anIdleExecutorSendsNothingAndAFailedReportIsSentAgain() {
    AtomicInteger tries = new AtomicInteger();
    Reporter reporter =
        new Reporter(
            bytes -> {
              if (tries.incrementAndGet() <= 4) {
                throw new IllegalStateException("no driver");
              }
              return executors.post(bytes);
            },
            log);

    for (int second = 0; second < 600; second++) {
      reporter.sendIfDue(report("0", 1), SECONDS.toNanos(second));
    }

    assertThat(tries).hasValue(5);
    assertThat(executors.reports()).containsExactly(report("0", 1));
    assertThat(log.warnings()).singleElement(STRING).contains("no driver");
  }

  @Test
  void aSparkThatDoesNotFitCostsOnlyWarnings() {
    // There is no SparkEnv here, so every part fails.
    try (Monitor monitor = new Monitor(log)) {
      monitor.startOnDriver(null);
      monitor.startOnExecutor("no UCX", List.of(), null, null);
      monitor.mapStarts(0, false, null);
    }

    assertThat(log.warnings()).hasSize(6).allMatch(w -> w.startsWith("Faro goes on without"));
  }

  @Test
  void keepsTheFirstAndTheLatestWarnings() {
    for (int peer = 0; peer < 20; peer++) {
      log.warn(peer, "lost " + peer);
    }

    assertThat(log.warnings()).hasSize(16).startsWith("Faro lost 0").endsWith("Faro lost 19");
  }

  @Test
  void aMeterGivesTheLastRateAndThePeak() {
    Sampler.Meter meter = new Sampler.Meter(100, 0);

    assertThat(meter.rate(700, SECONDS.toNanos(2))).isEqualTo(new Rate(300, 300));
    assertThat(meter.rate(750, SECONDS.toNanos(3))).isEqualTo(new Rate(50, 300));
  }

  @Test
  void overflowIsThatOfTheLargestShuffleBeforeCompression() {
    Overflow overflow = new Overflow();
    for (int shuffle = 0; shuffle < 3; shuffle++) {
      overflow.mapStarts(shuffle, false);
      Counter.WRITE_HOST.add(1000);
      Counter.WRITE_DISK.add(10);
      overflow.mapEnds(shuffle == 1 ? 1500 : 1100);
    }
    overflow.mapStarts(3, true);
    Counter.WRITE_DEVICE.add(4000);
    Counter.WRITE_DISK.add(3000);

    assertThat(overflow.mostOnDiskBytes()).isEqualTo(500);
    assertThat(overflow.mostDeviceBlockBytes()).isEqualTo(7000);
  }

  @Test
  void advisesASizeForTheExecutorThatLackedTheMost() {
    Report mild = report("0", 0, Map.of("host", new Fill(0, 64 * MIB, MIB)), List.of());
    Report worst = report("1", 0, Map.of("host", new Fill(0, 64 * MIB, 192 * MIB)), List.of());
    Report gpu = report("2", 0, Map.of("device", new Fill(0, 8192 * MIB, 8192 * MIB)), List.of());

    List<String> advice =
        Advice.of(List.of(mild.asExecutor(), worst.asExecutor(), gpu.asExecutor()));

    assertThat(advice).hasSize(2);
    assertThat(advice.get(0))
        .contains("executor 1", "spark.shuffle.faro.host.size=320m", "memoryOverhead by 256m");
    assertThat(advice.get(1)).contains("executor 2", "spark.shuffle.faro.device.size=20g");
    assertThat(Advice.of(List.of(report("0", 0).asExecutor()))).isEmpty();
  }

  @Test
  void thePageEscapesAllTextAndGivesEachReasonOneRow() {
    String markup = "<i a='\"'>&";
    Map<String, Fill> pools = Map.of("host", new Fill(1, 2, 3), markup, new Fill(1, 2, 0));
    List<Report> reports =
        List.of(report(markup, 0, pools, List.of(markup)), report("1", 0, pools, List.of(markup)));

    String escaped = "&lt;i a=&#39;&quot;&#39;&gt;&amp;";
    assertThat(Page.ofLive(new Summary().view(), reports, List.of(markup)))
        .doesNotContain("<i")
        .contains("<td>driver, %1$s, 1</td><td>%1$s</td>".formatted(escaped));
  }
}
