package dev.faro.shuffle.client;

import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.protocol.CorruptBlockException;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.spark.storage.BlockManagerId;

/**
 * Chooses one reader's route to each map: UCX, then Spark's transport, then the map's shuffle files
 * if Spark keeps any. Only the consuming thread may call.
 *
 * <ul>
 *   <li>Each failure that it recovers from rules out a route or uses up a retry, so a reader cannot
 *       retry for ever.
 *   <li>It gives up early on an executor only if the maps can be read elsewhere, because the driver
 *       also drops live executors after a fetch failure.
 * </ul>
 */
final class Failover {
  private static final int MAX_MEMORY_RETRIES = 100;

  private final ClientContext client;
  private final FaroConf conf;
  private final int shuffleId;
  private final int partitions;
  private final Tracker tracker;
  private final Set<RemoteExecutor> ucxFailed = new HashSet<>();
  private final Set<RemoteExecutor> storeFailed = new HashSet<>();
  private final Set<RemoteExecutor> sentCorruptBytes = new HashSet<>();

  /** Lost executors whose maps were looked up. Once is enough, as nothing migrates later. */
  private final Set<BlockManagerId> lookedUp = new HashSet<>();

  private Map<Long, BlockManagerId> latestLocations = Map.of();
  private int memoryRetries;

  /** Where Spark says that the reader's maps are. */
  interface Tracker {
    /** Returns the locations by map id, from this executor's cache if it has them. */
    Map<Long, BlockManagerId> locations();

    /** Drops the cached locations, since the driver does not announce that a map has moved. */
    void forget();
  }

  Failover(ClientContext client, int shuffleId, int partitions, Tracker tracker) {
    this.client = client;
    this.conf = client.conf();
    this.shuffleId = shuffleId;
    this.partitions = partitions;
    this.tracker = tracker;
  }

  Attempt next(RemoteExecutor executor, long mapId) {
    BlockManagerId location = locationOf(executor, mapId);
    Route route = route(executor, location);
    Duration timeout =
        switch (route) {
          case UCX -> conf.timeouts().ucx();
          case NETTY -> conf.timeouts().sparkTransport(ucxFailed.contains(executor));
          case LOCAL, FILES -> conf.timeouts().files();
        };
    PeerLink link = client.links().to(location, route, client.clock().nanoTime());
    return new Attempt(executor, location, mapId, partitions, route, link, timeout);
  }

  private Route route(RemoteExecutor executor, BlockManagerId location) {
    if (executor.address() == null
        || !location.equals(executor.location())
        || storeFailed.contains(executor)) {
      return Route.FILES;
    }
    if (executor.id().equals(client.executorId())) {
      return Route.LOCAL;
    }
    if (conf.shuffleService() && client.liveness().isKnownLost(executor.id())) {
      return Route.FILES;
    }
    return !ucxFailed.contains(executor) && client.peers().usesUcx(executor)
        ? Route.UCX
        : Route.NETTY;
  }

  BlockManagerId locationOf(RemoteExecutor executor, long mapId) {
    return latestLocations.isEmpty()
        ? executor.location()
        : latestLocations.getOrDefault(mapId, executor.location());
  }

  /** Records a failure, and returns whether there is anything left to try. */
  boolean recovers(Attempt failed, IOException cause) {
    RemoteExecutor executor = failed.executor();
    if (cause instanceof MissingBlockException missing) {
      return findsFiles(failed, missing.range.range().mapId());
    }
    if (failed.route() == Route.UCX) {
      ucxFailed.add(executor);
      if (!isServedElsewhere(failed, false)) {
        client.peers().avoid(executor, shuffleId, cause);
      }
      return true;
    }
    return (isLackOfNettyMemory(cause) && memoryRetries++ < MAX_MEMORY_RETRIES)
        || (cause instanceof CorruptBlockException && sentCorruptBytes.add(executor))
        || findsFiles(failed, failed.mapId());
  }

  static boolean isLackOfNettyMemory(IOException cause) {
    return cause.getCause() instanceof OutOfMemoryError;
  }

  /** Whether a stalled attempt's executor is lost and its maps can be read elsewhere. */
  boolean shouldAbandon(Attempt stalled) {
    return isServedElsewhere(stalled, true);
  }

  private boolean isServedElsewhere(Attempt attempt, boolean onlyStalled) {
    boolean byService = canTryService(attempt);
    String id = attempt.location().executorId();
    if (!(byService || conf.migration()) || id.equals(Cluster.FALLBACK_STORAGE)) {
      return false;
    }
    ExecutorLiveness liveness = client.liveness();
    if (!(onlyStalled ? liveness.isLostRateLimited(id) : liveness.isLost(id))) {
      return false;
    }
    if (conf.migration() && lookedUp.add(attempt.location())) {
      lookUp(attempt, attempt.mapId());
    }
    return byService || hasMoved(attempt, attempt.mapId());
  }

  private boolean findsFiles(Attempt failed, long mapId) {
    if (conf.migration()) {
      lookUp(failed, mapId);
    }
    boolean byService = canTryService(failed);
    if (byService) {
      storeFailed.add(failed.executor());
    }
    return byService || hasMoved(failed, mapId);
  }

  private boolean canTryService(Attempt attempt) {
    return conf.shuffleService() && attempt.route() != Route.FILES;
  }

  /** Refreshes the locations, from the cache first, which another task may have updated. */
  private void lookUp(Attempt attempt, long mapId) {
    if (!hasMoved(attempt, mapId)) {
      latestLocations = tracker.locations();
    }
    if (!hasMoved(attempt, mapId)) {
      tracker.forget();
      latestLocations = tracker.locations();
    }
  }

  private boolean hasMoved(Attempt attempt, long mapId) {
    return !locationOf(attempt.executor(), mapId).equals(attempt.location());
  }
}
