package dev.faro.shuffle.client;

import org.apache.spark.storage.BlockManagerId;

/**
 * One try at reading from an owner, as {@link Failover} chose it.
 *
 * @param map the first that is asked for
 * @param source where that map is now: at the owner, or where Spark has migrated it
 * @param afterUcx whether UCX has already used up some of the reader's patience
 */
record Attempt(
    RemoteExecutor owner, PendingRange map, Route route, BlockManagerId source, boolean afterUcx) {
  /** The first three lead to the owner's store. */
  enum Route {
    LOCAL,
    UCX,
    SPARK,
    FILES
  }
}
