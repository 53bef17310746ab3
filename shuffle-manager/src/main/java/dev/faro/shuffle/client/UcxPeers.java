package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.transport.PeerAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Which peers this executor fetches from by UCX. Thread-safe. */
public final class UcxPeers {
  private final Predicate<PeerAddress> reaches;
  private final LogOnce log;
  private final Duration avoidTime;
  private final Map<Long, Long> avoidedUntilNanos = new ConcurrentHashMap<>();

  /**
   * @param reaches whether this executor's UCX can be expected to reach a peer
   * @param avoidTime how long after a failure UCX is tried again
   */
  public UcxPeers(Predicate<PeerAddress> reaches, LogOnce log, Duration avoidTime) {
    this.reaches = reaches;
    this.avoidTime = avoidTime;
    this.log = log;
  }

  boolean usesUcx(RemoteExecutor executor) {
    PeerAddress peer = executor.ucxAddress();
    return peer != null && reaches.test(peer) && !isAvoided(peer);
  }

  private boolean isAvoided(PeerAddress peer) {
    Long until = avoidedUntilNanos.get(peer.id());
    if (until != null && System.nanoTime() - until > 0) {
      avoidedUntilNanos.remove(peer.id(), until);
      return false;
    }
    return until != null;
  }

  /** Makes all readers use Spark's transport to that executor for a while. */
  void avoid(RemoteExecutor executor, int shuffleId, Exception cause) {
    PeerAddress peer = requireNonNull(executor.ucxAddress());
    if (avoidedUntilNanos.put(peer.id(), System.nanoTime() + avoidTime.toNanos()) != null) {
      return;
    }
    Counter.FALLBACK_PEERS.addForShuffle(shuffleId, 1);
    if (!reaches.test(peer)) {
      log.warn(
          "first connection",
          ("could not connect to executor %s on %s by UCX (%s), and uses Spark's transport to each"
               + " peer until UCX has reached it. If that executor is alive, check that the"
               + " firewall allows spark.shuffle.faro.ucx.ports. If the hosts have RDMA cards that"
               + " do not reach each other, set spark.shuffle.faro.rdma.cards to those that do, or"
               + " to none.")
              .formatted(executor.id(), executor.location().host(), cause.getMessage()));
    } else {
      log.warn(
          peer.id(),
          ("cannot get blocks from executor %s on %s by UCX (%s), and uses Spark's transport for"
                  + " the next %d s. If that executor is alive, check that the firewall allows"
                  + " spark.shuffle.faro.ucx.ports and that both hosts have the same UCX_*"
                  + " variables.")
              .formatted(
                  executor.id(),
                  executor.location().host(),
                  cause.getMessage(),
                  avoidTime.toSeconds()));
    }
  }
}
