package dev.faro.shuffle.client;

import java.time.Duration;
import org.apache.spark.storage.BlockManagerId;

/**
 * One try at fetching from an executor, as {@link Failover} chose it.
 *
 * @param executor the executor that the driver listed for the maps
 * @param location where the maps are now: at that executor, or where Spark has migrated them
 * @param mapId the first map that is asked for
 * @param partitions how many the shuffle has, which determines the layout of its files
 * @param timeout how long the link may carry nothing
 */
public record Attempt(
    RemoteExecutor executor,
    BlockManagerId location,
    long mapId,
    int partitions,
    Route route,
    PeerLink link,
    Duration timeout) {}
