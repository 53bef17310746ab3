package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.transport.PeerAddress;
import dev.faro.transport.TransferResult;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.spark.storage.BlockManagerId;

/** What this executor has seen of UCX's way to its peers. Any thread may call. */
public final class UcxPeers {

  private final Predicate<PeerAddress> reaches;
  private final LogOnce log;
  private final Duration avoidTime;
  private final Map<Long, Long> avoidedUntilNanos = new ConcurrentHashMap<>();

  /**
   * @param reaches whether this executor's UCX has any way to a peer
   * @param avoidTime how long after a failure UCX is tried again
   */
  public UcxPeers(Predicate<PeerAddress> reaches, LogOnce log, Duration avoidTime) {
    this.reaches = reaches;
    this.avoidTime = avoidTime;
    this.log = log;
  }

  boolean takesUcx(RemoteExecutor owner) {
    return owner.address != null && reaches.test(owner.address) && !isAvoided(owner.address);
  }

  private boolean isAvoided(PeerAddress peer) {
    Long until = avoidedUntilNanos.get(peer.id());
    if (until != null && System.nanoTime() - until > 0) {
      avoidedUntilNanos.remove(peer.id(), until);
      return false;
    }
    return until != null;
  }

  /** Sends all readers, for a while, over Spark's transport to that owner. */
  void avoid(RemoteExecutor owner, Exception cause) {
    PeerAddress peer = requireNonNull(owner.address);
    long until = System.nanoTime() + avoidTime.toNanos();
    if (avoidedUntilNanos.put(peer.id(), until) == null) {
      Counter.FALLBACK_PEERS.add(1);
      log.warn(
          peer.id(),
          ("cannot get blocks from executor %s on %s by UCX (%s), and uses Spark's transport for"
                  + " the next %d s. If that executor is alive, open the way between the two hosts"
                  + " and give both the same UCX_ variables.")
              .formatted(
                  owner.location.executorId(),
                  owner.location.host(),
                  cause.getMessage(),
                  avoidTime.toSeconds()));
    }
  }

  void countGet(TransferResult.Get get, RemoteExecutor owner) {
    Counter.GETS.add(1);
    Counter.READ_UCX.add(get.length());
    Counter.readOver(get.link()).add(get.length());
    if (log.isNew(get.link())) {
      announce(get.link(), "by UCX get over " + get.link().words(), owner);
    }
  }

  void announceSparkRoute(RemoteExecutor owner) {
    if (requireNonNull(owner.card).ofAnotherVersion()) {
      log.warn(
          ExecutorAddress.class,
          "is of another version on executor %s; give all executors the same jar."
              .formatted(owner.location.executorId()));
    }
    if (log.isNew(SparkWindow.class)) {
      announce(SparkWindow.class, "over Spark's transport", owner);
    }
  }

  void announceFiles(BlockManagerId source) {
    if (log.isNew(FiledWindow.class)) {
      log.inform(
          FiledWindow.class,
          "reads blocks from the files of executors that have left, first from "
              + source.hostPort());
    }
  }

  private void announce(Object route, String words, RemoteExecutor owner) {
    log.inform(
        route, "reads blocks " + words + ", first from executor " + owner.location.executorId());
  }
}
