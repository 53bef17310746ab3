package dev.faro.tools.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JobMetricsTest {
  @Test
  void tierAndRouteComeFromFarosCounters() {
    JobMetrics run =
        new JobMetrics(
            1,
            Map.of(
                "write.bytes.device", 1000L,
                "read.bytes.local", 500L,
                "read.bytes.ucx.cma", 499L,
                "read.bytes.spark", 1L));
    assertThat(run.tier()).isEqualTo("device");
    assertThat(run.route()).isEqualTo("in place 50%, UCX cma 50%, Spark's transport <1%");
  }

  @Test
  void aSortShuffleIsShownAsFiles() {
    JobMetrics run = new JobMetrics(1, Map.of(JobMetrics.BYTES, 8L, JobMetrics.LOCAL_BYTES, 8L));
    assertThat(run.tier()).isEqualTo("files");
    assertThat(run.route()).isEqualTo("local files");
  }

  @Test
  void aMeanKeepsEveryFailedTask() {
    JobMetrics mean =
        JobMetrics.mean(
            List.of(
                new JobMetrics(1, Map.of(JobMetrics.BYTES, 10L, JobMetrics.FAILED_TASKS, 1L)),
                new JobMetrics(2, Map.of(JobMetrics.BYTES, 30L))));
    assertThat(mean.wallSeconds()).isEqualTo(1.5);
    assertThat(mean.shuffledBytes()).isEqualTo(20);
    assertThat(mean.failedTasks()).isEqualTo(1);
  }
}
