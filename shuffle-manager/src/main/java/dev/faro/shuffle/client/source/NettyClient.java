package dev.faro.shuffle.client.source;

import static java.util.Objects.requireNonNull;

import dev.faro.shuffle.client.RemoteExecutor;
import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.protocol.Encryption;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.apache.spark.network.shuffle.BlockStoreClient;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/**
 * Fetches with Spark's own block transfer clients, from a peer's store or from map files. A call
 * that has to queue is skipped if its fetch has ended by then. Any thread may call.
 */
public final class NettyClient {
  final @Nullable Encryption encryption;
  private final BlockManager blockManager;
  private final PerPeerExecutor connectors;

  /** There must be a thread for each peer. */
  public NettyClient(BlockManager blockManager, @Nullable Encryption encryption, Executor threads) {
    this.blockManager = blockManager;
    this.encryption = encryption;
    this.connectors = new PerPeerExecutor(threads);
  }

  /** The responses need {@link #decrypt}. */
  void fetchFromStore(
      RemoteExecutor executor, String[] ids, BlockFetchingListener listener, Future<?> fetch) {
    int port = requireNonNull(executor.address()).port();
    fetch(blockManager.blockTransferService(), executor.location(), port, ids, listener, fetch);
  }

  ByteBuffer decrypt(ByteBuffer response) throws IOException {
    return encryption == null ? response : encryption.unseal(response);
  }

  /** Spark reads its fallback storage as if it were local. */
  boolean readsHere(BlockManagerId location) {
    return location.executorId().equals(Cluster.FALLBACK_STORAGE)
        || location.executorId().equals(blockManager.executorId());
  }

  /**
   * The ids are of different maps. The result has their bytes in the same order, or never ends.
   * Where {@link #readsHere} holds, the calling thread does the reading.
   */
  CompletableFuture<List<ByteBuffer>> fetchFiles(
      BlockManagerId location, List<BlockId> ids, Future<?> fetch) {
    BlockCollector collector = new BlockCollector(ids.stream().map(BlockId::name).toList());
    if (readsHere(location)) {
      ids.forEach(id -> readHere(id, collector));
    } else if (!ids.isEmpty()) {
      fetch(
          blockManager.blockStoreClient(),
          location,
          location.port(),
          collector.ids(),
          collector,
          fetch);
    }
    return collector.all;
  }

  private void readHere(BlockId id, BlockCollector collector) {
    try {
      if (!collector.all.isDone()) {
        ManagedBuffer data = blockManager.getLocalBlockData(id);
        collector.onBlockFetchSuccess(id.name(), data);
        data.release();
      }
    } catch (Exception e) { // Scala throws checked exceptions without declaring them.
      collector.onBlockFetchFailure(id.name(), e);
    }
  }

  /** Spark connects on the calling thread, for as long as the peer keeps it waiting. */
  private void fetch(
      BlockStoreClient client,
      BlockManagerId from,
      int port,
      String[] ids,
      BlockFetchingListener listener,
      Future<?> fetch) {
    connectors.run(
        from.host() + ":" + port,
        () -> {
          try {
            if (!fetch.isDone()) {
              client.fetchBlocks(from.host(), port, from.executorId(), ids, listener, null);
            }
          } catch (Exception e) {
            listener.onBlockFetchFailure(ids[0], e);
          }
        });
  }
}
