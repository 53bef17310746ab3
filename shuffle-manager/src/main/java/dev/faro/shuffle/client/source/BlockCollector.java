package dev.faro.shuffle.client.source;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;

/** Collects on the heap what Spark fetches for some block ids. Thread-safe. */
final class BlockCollector implements BlockFetchingListener {
  /** Larger than any valid fetch, and than the directory of any realistic block. */
  private static final int MAX_RESPONSE_BYTES = 256 << 20;

  /** Completes with every block's bytes, in the order of the ids. */
  final CompletableFuture<List<ByteBuffer>> all = new CompletableFuture<>();

  private final List<String> ids;
  private final Map<String, ByteBuffer> arrived = new HashMap<>();

  BlockCollector(List<String> ids) {
    this.ids = ids;
    if (ids.isEmpty()) {
      all.complete(List.of());
    }
  }

  String[] ids() {
    return ids.toArray(String[]::new);
  }

  @Override
  public synchronized void onBlockFetchSuccess(String id, ManagedBuffer data) {
    try {
      if (data.size() < 0 || data.size() > MAX_RESPONSE_BYTES) {
        throw new ProtocolException("the index of a map's files is damaged");
      }
      ByteBuffer bytes = data.nioByteBuffer();
      arrived.put(id, ByteBuffer.allocate(bytes.remaining()).put(bytes).flip());
      if (arrived.size() == ids.size()) {
        all.complete(ids.stream().map(arrived::get).toList());
      }
    } catch (IOException e) {
      all.completeExceptionally(e);
    }
  }

  @Override
  public void onBlockFetchFailure(String id, Throwable error) {
    all.completeExceptionally(error);
  }
}
