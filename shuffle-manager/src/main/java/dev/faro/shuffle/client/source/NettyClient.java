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
 * that has to queue is skipped if its fetch has ended by then. Thread-safe.
 */
public final class NettyClient {
  final @Nullable Encryption encryption;
  private final BlockManager blockManager;
  private final PerPeerExecutor connectors;

  /** {@code threads} must provide a thread for each peer, since connecting blocks. */
  public NettyClient(BlockManager blockManager, @Nullable Encryption encryption, Executor threads) {
    this.blockManager = blockManager;
    this.encryption = encryption;
    this.connectors = new PerPeerExecutor(threads);
  }

  /** Fetches from an executor's store. Pass each response to {@link #decrypt}. */
  void fetchFromStore(
      RemoteExecutor executor, String[] ids, BlockFetchingListener listener, Future<?> fetch) {
    int port = requireNonNull(executor.address()).port();
    fetch(blockManager.blockTransferService(), executor.location(), port, ids, listener, fetch);
  }

  ByteBuffer decrypt(ByteBuffer response) throws IOException {
    return encryption == null ? response : encryption.decrypt(response);
  }

  /** Whether this JVM reads the files itself: its own, or those in Spark's fallback storage. */
  boolean readsHere(BlockManagerId location) {
    return location.executorId().equals(Cluster.FALLBACK_STORAGE)
        || location.executorId().equals(blockManager.executorId());
  }

  /**
   * Fetches blocks of distinct maps, in order. The result never completes if the call is skipped.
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

  /** Fetches on a per-peer thread, because Spark blocks the caller while it connects. */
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
