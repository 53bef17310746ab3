package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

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
 * Fetches by Spark's own means, from a peer's store or from map files. A call that has to queue is
 * skipped if its window has ended by then. Any thread may call.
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

  /** The answers need {@link #unseal}. */
  void fetchFromStore(
      RemoteExecutor owner, String[] ids, BlockFetchingListener listener, Future<?> window) {
    int port = requireNonNull(owner.card).port();
    fetch(blockManager.blockTransferService(), owner.location, port, ids, listener, window);
  }

  ByteBuffer unseal(ByteBuffer answer) throws IOException {
    return encryption == null ? answer : encryption.unseal(answer);
  }

  /** Spark reads its fallback storage as if it were local. */
  boolean readsHere(BlockManagerId source) {
    return source.executorId().equals(Cluster.FALLBACK_STORAGE)
        || source.executorId().equals(blockManager.executorId());
  }

  /**
   * The ids are of different maps. The result has their bytes in the same order, or never ends.
   * Where {@link #readsHere} holds, the calling thread does the reading.
   */
  CompletableFuture<List<ByteBuffer>> fetchFiles(
      BlockManagerId source, List<BlockId> ids, Future<?> window) {
    BlockCollector answers = new BlockCollector(ids.stream().map(BlockId::name).toList());
    if (readsHere(source)) {
      ids.forEach(id -> readHere(id, answers));
    } else if (!ids.isEmpty()) {
      fetch(blockManager.blockStoreClient(), source, source.port(), answers.ids(), answers, window);
    }
    return answers.all;
  }

  private void readHere(BlockId id, BlockCollector answers) {
    try {
      if (!answers.all.isDone()) {
        ManagedBuffer data = blockManager.getLocalBlockData(id);
        answers.onBlockFetchSuccess(id.name(), data);
        data.release();
      }
    } catch (Exception e) { // Scala throws checked exceptions without declaring them.
      answers.onBlockFetchFailure(id.name(), e);
    }
  }

  /** Spark connects on the calling thread, for as long as the peer keeps it waiting. */
  private void fetch(
      BlockStoreClient client,
      BlockManagerId from,
      int port,
      String[] ids,
      BlockFetchingListener listener,
      Future<?> window) {
    connectors.run(
        from.host() + ":" + port,
        () -> {
          try {
            if (!window.isDone()) {
              client.fetchBlocks(from.host(), port, from.executorId(), ids, listener, null);
            }
          } catch (Exception e) {
            listener.onBlockFetchFailure(ids[0], e);
          }
        });
  }
}
