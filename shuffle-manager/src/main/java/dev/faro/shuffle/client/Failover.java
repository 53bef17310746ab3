package dev.faro.shuffle.client;

import dev.faro.shuffle.client.Attempt.Route;
import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.config.FaroConf;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.spark.storage.BlockManagerId;

/**
 * Chooses one reader's route to each map: UCX, then Spark's transport, then the map's files where
 * Spark keeps any. Only the consuming thread may call it.
 *
 * <ul>
 *   <li>Each failure that it recovers from uses something up, so a reader cannot go round for ever.
 *   <li>An owner is given up early only if its maps can be had elsewhere. The driver also drops
 *       executors that are alive, after any fetch failure.
 * </ul>
 */
final class Failover {
  private static final int MAX_MEMORY_RETRIES = 100;

  private final FaroConf conf;
  private final String executorId;
  private final UcxPeers peers;
  private final ExecutorLiveness liveness;
  private final Tracker tracker;

  private final Set<RemoteExecutor> ucxFailed = new HashSet<>();
  private final Set<RemoteExecutor> storeFailed = new HashSet<>();
  private final Set<RemoteExecutor> sentDamagedBytes = new HashSet<>();

  /** Nothing migrates from an executor that has left, so one look-up for each is enough. */
  private final Set<BlockManagerId> lookedUp = new HashSet<>();

  private Map<Long, BlockManagerId> latestLocations = Map.of();
  private int memoryRetries;

  /** What Spark knows of the reader's maps. */
  interface Tracker {
    /** By map id, from this executor's cache if it has one. */
    Map<Long, BlockManagerId> locations();

    /** Drops that cache, since the driver tells no executor when it has moved a map. */
    void forget();
  }

  Failover(
      FaroConf conf,
      String executorId,
      UcxPeers peers,
      ExecutorLiveness liveness,
      Tracker tracker) {
    this.conf = conf;
    this.executorId = executorId;
    this.peers = peers;
    this.liveness = liveness;
    this.tracker = tracker;
  }

  Attempt next(RemoteExecutor owner, PendingRange map) {
    BlockManagerId source = locationOf(owner, map);
    return new Attempt(owner, map, route(owner, source), source, ucxFailed.contains(owner));
  }

  private Route route(RemoteExecutor owner, BlockManagerId source) {
    if (owner.card == null || !source.equals(owner.location) || storeFailed.contains(owner)) {
      return Route.FILES;
    }
    if (owner.is(executorId)) {
      return Route.LOCAL;
    }
    if (conf.shuffleService() && liveness.isKnownLost(source.executorId())) {
      return Route.FILES;
    }
    return !ucxFailed.contains(owner) && peers.takesUcx(owner) ? Route.UCX : Route.SPARK;
  }

  BlockManagerId locationOf(RemoteExecutor owner, PendingRange map) {
    return latestLocations.isEmpty()
        ? owner.location
        : latestLocations.getOrDefault(map.slice().mapId(), owner.location);
  }

  /** Takes note of a failure, and returns whether there is anything left to try. */
  boolean recovers(Attempt failed, IOException cause) {
    RemoteExecutor owner = failed.owner();
    if (cause instanceof FrameVerifier.Missing missing) {
      return findsFiles(failed, missing.of);
    }
    if (failed.route() == Route.UCX) {
      ucxFailed.add(owner);
      if (!isServedElsewhere(failed, false)) {
        peers.avoid(owner, cause);
      }
      return true;
    }
    return (isLackOfNettyMemory(cause) && memoryRetries++ < MAX_MEMORY_RETRIES)
        || (cause instanceof FrameVerifier.Damaged && sentDamagedBytes.add(owner))
        || findsFiles(failed, failed.map());
  }

  static boolean isLackOfNettyMemory(IOException cause) {
    return cause.getCause() instanceof OutOfMemoryError;
  }

  /** For an attempt that is stalled. A host that is gone sends no refusal. */
  boolean isNotWorthWaitingFor(Attempt silent) {
    return isServedElsewhere(silent, true);
  }

  private boolean isServedElsewhere(Attempt attempt, boolean onlySilent) {
    boolean byService = isServiceLeft(attempt);
    String id = attempt.source().executorId();
    if (!(byService || conf.migration()) || id.equals(Cluster.FALLBACK_STORAGE)) {
      return false;
    }
    if (!(onlySilent ? liveness.isLostRateLimited(id) : liveness.isLost(id))) {
      return false;
    }
    if (conf.migration() && lookedUp.add(attempt.source())) {
      lookUp(attempt, attempt.map());
    }
    return byService || hasMoved(attempt, attempt.map());
  }

  private boolean findsFiles(Attempt failed, PendingRange map) {
    if (conf.migration()) {
      lookUp(failed, map);
    }
    boolean byService = isServiceLeft(failed);
    if (byService) {
      storeFailed.add(failed.owner());
    }
    return byService || hasMoved(failed, map);
  }

  private boolean isServiceLeft(Attempt attempt) {
    return conf.shuffleService() && attempt.route() != Route.FILES;
  }

  /** Another task may have asked the driver already. */
  private void lookUp(Attempt attempt, PendingRange map) {
    if (!hasMoved(attempt, map)) {
      latestLocations = tracker.locations();
    }
    if (!hasMoved(attempt, map)) {
      tracker.forget();
      latestLocations = tracker.locations();
    }
  }

  private boolean hasMoved(Attempt attempt, PendingRange map) {
    return !locationOf(attempt.owner(), map).equals(attempt.source());
  }
}
