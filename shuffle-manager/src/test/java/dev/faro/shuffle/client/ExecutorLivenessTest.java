package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ExecutorLivenessTest {
  private final Set<String> dropped = new HashSet<>();
  private final Set<String> checked = new HashSet<>();
  private long nowNanos;
  private int queries;
  private boolean driverAnswers = true;
  private final ExecutorLiveness liveness =
      new ExecutorLiveness(this::isRegistered, () -> nowNanos);

  private boolean isRegistered(String id) {
    queries++;
    checked.add(id);
    if (!driverAnswers) {
      throw new IllegalStateException("timed out");
    }
    return !dropped.contains(id);
  }

  @Test
  void anExecutorThatRegistersAgainIsBack() {
    dropped.add("1");
    assertThat(liveness.isLost("1")).isTrue();
    dropped.clear();

    nowNanos += SECONDS.toNanos(31);

    assertThat(liveness.isKnownLost("1")).isFalse();
  }

  @Test
  void aFailedFetchWaitsForAnotherTasksQuery() throws InterruptedException {
    CompletableFuture<Void> asked = new CompletableFuture<>();
    CompletableFuture<Boolean> answer = new CompletableFuture<>();
    ExecutorLiveness shared =
        new ExecutorLiveness(
            id -> {
              asked.complete(null);
              return answer.join();
            },
            () -> 0);
    CompletableFuture<Boolean> first = CompletableFuture.supplyAsync(() -> shared.isLost("1"));
    asked.join();
    AtomicBoolean lost = new AtomicBoolean();
    Thread second = new Thread(() -> lost.set(shared.isLost("1")));

    second.start();
    while (second.getState() == Thread.State.RUNNABLE) {
      Thread.onSpinWait();
    }
    assertThat(shared.isLostRateLimited("1")).as("a reader that only stalls goes on").isFalse();
    answer.complete(false);
    second.join();

    assertThat(first.join()).isTrue();
    assertThat(lost).isTrue();
  }

  @Test
  void aQueryThatTimesOutIsNotRepeatedByThoseWhoWaitedForIt() {
    ExecutorLiveness silent =
        new ExecutorLiveness(
            id -> {
              queries++;
              nowNanos += SECONDS.toNanos(120);
              throw new IllegalStateException("timed out");
            },
            () -> nowNanos);

    assertThat(silent.isLost("1")).isFalse();
    assertThat(silent.isLost("1")).isFalse();

    assertThat(queries).isOne();
  }

  @Test
  void aLostExecutorCostsTheDriverTwoQueries() {
    dropped.add("1");
    assertThat(liveness.isKnownLost("1")).isFalse();
    assertThat(liveness.isLost("1")).isTrue();

    for (int second = 0; second < 1000; second++) {
      nowNanos += SECONDS.toNanos(1);
      assertThat(liveness.isKnownLost("1")).isTrue();
    }

    assertThat(queries).isEqualTo(2);
  }

  /**
   * Asks about each executor every 100 ms, as a stalled reader does, and returns those found gone.
   */
  private Set<String> poll(List<String> ids, int seconds) {
    Set<String> gone = new HashSet<>();
    for (int tenth = 0; tenth < 10 * seconds; tenth++) {
      ids.stream().filter(liveness::isLostRateLimited).forEach(gone::add);
      nowNanos += SECONDS.toNanos(1) / 10;
    }
    return gone;
  }

  private static List<String> ids(int start, int end) {
    return IntStream.range(start, end).mapToObj(String::valueOf).toList();
  }

  @Test
  void checksEachOfAThousandSilentExecutorsAtTwoQueriesASecond() {
    poll(ids(0, 1000), 500);

    assertThat(checked).hasSize(1000);
    assertThat(queries).isEqualTo(1000);
  }

  @Test
  void findsASilentExecutorThatLeavesAfterItWasChecked() {
    assertThat(poll(ids(0, 20), 15)).isEmpty();
    dropped.addAll(List.of("4", "19"));

    assertThat(poll(ids(0, 20), 11)).containsExactlyInAnyOrder("4", "19");
  }

  @Test
  void stopsCheckingExecutorsThatAreNoLongerSilent() {
    poll(ids(0, 1000), 1);
    nowNanos += SECONDS.toNanos(60);
    dropped.add("1000");

    assertThat(liveness.isLostRateLimited("1000")).isTrue();
  }

  @Test
  void aDriverThatDoesNotAnswerChangesNothingAndIsLeftAlone() {
    driverAnswers = false;

    assertThat(liveness.isLost("1")).isFalse();
    assertThat(liveness.isLost("1")).isFalse();

    assertThat(queries).isOne();
  }
}
