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
      Attempt first = task.failover.next(queue.executor, 0);

      waitInSilence(cluster, task);
      task.recover(first, queue.ranges.element(), new IOException("no answer"));

      assertThatCode(() -> waitInSilence(cluster, task)).doesNotThrowAnyException();
      assertThatIllegalStateException()
          .isThrownBy(() -> waitInSilence(cluster, task))
          .withMessageContaining("a get that UCX does not end");
    }
  }

  private static void waitInSilence(FakeCluster cluster, ReadTask task) {
    long end = cluster.clock.nanoTime() + MOST_OF_THE_LIMIT.toNanos();
    while (cluster.clock.nanoTime() < end) {
      task.awaitBriefly(new Semaphore(0));
    }
  }
}
