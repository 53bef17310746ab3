package dev.faro.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractLongAssert;

/**
 * A job's value, with Spark's metrics and Faro's counters for it. A silent fallback gives the right
 * value too, so every test also says which path it expects.
 *
 * @param counters how much each counter grew during the job
 */
public record Run<T>(T value, TaskTotals tasks, Counters counters) implements Serializable {

  public AbstractLongAssert<?> assertCounter(String name) {
    return counters.assertCounter(name);
  }

  /** Asserts that Faro's store took the output, and no fetch failed. */
  public void assertOnFaro() {
    assertCounter("fallback.shuffles").isZero();
    assertThat(bytesStored()).as("bytes stored in %s", counters).isPositive();
    assertThat(tasks.fetchFailures()).as("fetch failures").isEmpty();
  }

  /** Asserts that every remote byte came by UCX get, or by Spark's transport if UCX is absent. */
  public void assertFetchedByGet() {
    if (!Machine.expectsUcx()) {
      assertFetchedBySparkTransport();
      return;
    }
    assertOnFaro();
    counters.assertOnlyGets();
  }

  /** Asserts that every remote byte came from Faro's store over Spark's transport. */
  public void assertFetchedBySparkTransport() {
    assertOnFaro();
    assertCounter("read.bytes.spark").isPositive();
    assertCounter("read.bytes.ucx").isZero();
  }

  /** Asserts that the job's one shuffle fell back to the sort shuffle, and Faro stored nothing. */
  public void assertOnSortShuffle() {
    assertThat(counters.of(Logs.DRIVER).get("fallback.shuffles")).as("fallbacks").isOne();
    assertThat(bytesStored()).as("bytes stored in %s", counters).isZero();
  }

  /** Asserts that Spark's metrics show every byte and record that was written as read once. */
  public void assertReadWhatWasWritten() {
    assertThat(tasks.recordsRead()).as("records read").isEqualTo(tasks.recordsWritten());
    assertThat(tasks.bytesRead()).as("bytes read").isPositive().isEqualTo(tasks.bytesWritten());
  }

  private long bytesStored() {
    return Stream.of("host", "device", "managed", "disk")
        .mapToLong(tier -> counters.get("write.bytes." + tier))
        .sum();
  }
}
