package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class ReadTaskTest {
  /** With Spark's default timeouts, a task gives up after 243 s of silence. */
  private static final Duration MOST_OF_THE_LIMIT = Duration.ofSeconds(200);

  @Test
  void eachAttemptMayBeSilentForTheWholeLimit() throws IOException {
    try (FakeCluster cluster = new FakeCluster(0, false)) {
      cluster.shuffle.write(List.of(new byte[1]), 1);
      RangeQueue queue = cluster.shuffle.queue(FakeCluster.location(1), map -> true, 0, 1);
      ReadTask task = cluster.task();
      cluster.faults = fetch -> FakeCluster.Fault.STALLS;
      PendingRange range = queue.ranges.element();
      ActiveFetch get =
          new FetchPlanner(task)
              .start(queue, FetchPlanner.Need.NOW, new FetchPlanner.Limits(1 << 20, 1));

      waitInSilence(cluster, task, get);
      task.recover(get.attempt, range, new IOException("no answer"));

      assertThatCode(() -> waitInSilence(cluster, task, get)).doesNotThrowAnyException();
      assertThatIllegalStateException()
          .isThrownBy(() -> waitInSilence(cluster, task, get))
          .withMessageContaining("a get that UCX does not end");
      var unused = get.close();
    }
  }

  private static void waitInSilence(FakeCluster cluster, ReadTask task, ActiveFetch get) {
    long end = cluster.clock.nanoTime() + MOST_OF_THE_LIMIT.toNanos();
    while (cluster.clock.nanoTime() < end) {
      task.awaitBriefly(new Semaphore(0));
      task.failIfOverdueOrLost(get);
    }
  }
}
