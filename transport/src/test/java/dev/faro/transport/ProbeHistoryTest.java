package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.MemoryKind;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ProbeHistoryTest {
  private static final Route GPU = new Route(MemoryKind.DEVICE, MemoryKind.DEVICE);

  private final PeerAddress neighbour = peer(1, 0, false);
  private final PeerAddress first = peer(2, 1, true);
  private final PeerAddress second = peer(3, 2, true);
  private final PeerAddress third = peer(4, 3, true);
  private final ProbeHistory history =
      new ProbeHistory(peer(0, 0, true).capabilities, Duration.ofNanos(100));

  @Test
  void afterAFailedFirstConnectionNoTaskWaitsForAnotherPeer() {
    history.recordResult(third, Route.HOST, true);
    assertThat(history.isInDoubt(second)).isFalse();

    history.recordBreak(first, Route.HOST, false, 0);

    assertThat(history.isInDoubt(first)).isTrue();
    assertThat(history.isInDoubt(second)).isTrue();
    assertThat(history.isInDoubt(third)).as("it has been reached").isFalse();
    assertThat(history.isInDoubt(neighbour)).as("it needs no network").isFalse();
    history.recordResult(second, Route.HOST, true);
    assertThat(history.isInDoubt(second)).isFalse();
  }

  @Test
  void aPeerThatHasWorkedCastsNoDoubtWhenItDies() {
    history.recordResult(first, Route.HOST, true);
    history.recordBreak(first, Route.HOST, false, 0);
    history.recordBreak(neighbour, Route.HOST, false, 0);

    assertThat(history.isInDoubt(second)).isFalse();
  }

  @Test
  void backgroundProbesOfOnePeerAreSpacedOut() {
    history.recordBreak(first, Route.HOST, false, 0);

    assertThat(history.claimProbe(first, 50)).isFalse();
    assertThat(history.claimProbe(second, 50)).isTrue();
    assertThat(history.claimProbe(second, 120)).isFalse();
    assertThat(history.claimProbe(first, 120)).isTrue();
  }

  @Test
  void gpuDirectThatBreaksItsFirstConnectionIsNotTriedAgain() {
    history.recordBreak(first, GPU, true, 0);

    assertThat(history.rulesOut(first, GPU)).isTrue();
    assertThat(history.rulesOut(second, GPU)).isTrue();
    assertThat(history.rulesOut(neighbour, GPU)).as("CUDA IPC").isFalse();
    assertThat(history.rulesOut(first, Route.HOST)).isFalse();
    assertThat(history.isInDoubt(first)).isFalse();
  }

  @Test
  void onceGpuDirectHasWorkedAFailureCountsAgainstItsPeerAlone() {
    history.recordResult(second, GPU, true);
    history.recordBreak(first, GPU, true, 0);

    assertThat(history.rulesOut(first, GPU)).isTrue();
    assertThat(history.rulesOut(third, GPU)).isFalse();
  }

  private static PeerAddress peer(long id, long host, boolean rdma) {
    return new PeerAddress(
        id, 0, new Capabilities(host, true, true, rdma, rdma, false), new byte[1]);
  }
}
