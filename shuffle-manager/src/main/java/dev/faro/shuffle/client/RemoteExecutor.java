package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.transport.PeerAddress;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/**
 * An executor that holds map output, which may be this one.
 *
 * @param location the driver's own object, which Spark's scheduler compares when a fetch fails
 * @param address null for a location to which Spark has migrated files
 */
public record RemoteExecutor(BlockManagerId location, @Nullable ExecutorAddress address) {
  static RemoteExecutor at(BlockManagerId location) {
    return new RemoteExecutor(location, ExecutorAddress.read(location));
  }

  public String id() {
    return location.executorId();
  }

  /** Returns null if it does not run UCX. */
  public @Nullable PeerAddress ucxAddress() {
    return address == null ? null : address.address();
  }
}
