package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.NettyRequest;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;

/**
 * A peer's blocks, over Spark's transport. Each slice has its own limit and its own place in the
 * buffer. Netty's threads write there under this object's lock, and not after it is closed.
 */
final class SparkWindow extends Fetch implements BlockFetchingListener {
  private final ClientContext routes;
  private final List<NettyRequest> requests;
  private final Extent buffer;
  private final Map<String, Integer> awaited = new HashMap<>();
  private final long[] places;
  private final FetchResponse reply;
  private final Duration timeout;
  private final CompletableFuture<FetchResponse> result = new CompletableFuture<>();
  private boolean closed;

  /** Takes over the buffer, which has room for all the requests' limits. */
  SparkWindow(
      ClientContext routes,
      Attempt attempt,
      List<PendingRange> asked,
      List<NettyRequest> requests,
      Extent buffer) {
    super(attempt, asked, (int) buffer.length());
    this.routes = routes;
    this.requests = requests;
    this.buffer = buffer;
    this.places = new long[requests.size()];
    this.reply = new FetchResponse(new long[places.length], new int[places.length]);
    this.timeout = routes.sparkTimeout(attempt.afterUcx());
  }

  @Override
  synchronized CompletableFuture<?> start() {
    String[] ids = new String[places.length];
    long place = buffer.address();
    for (int i = 0; i < ids.length; i++) {
      ids[i] = requests.get(i).toBlockId(!routes.conf().oldFetchProtocol()).name();
      awaited.put(ids[i], i);
      places[i] = place;
      place += requests.get(i).limitBytes();
    }
    routes.peers().announceSparkRoute(attempt.owner());
    routes.spark().fetchFromStore(attempt.owner(), ids, this, result);
    return result.orTimeout(timeout.toNanos(), NANOSECONDS);
  }

  @Override
  public synchronized void onBlockFetchSuccess(String id, ManagedBuffer data) {
    Integer index = awaited.remove(id);
    if (index == null || closed) {
      return;
    }
    try {
      ByteBuffer bytes = routes.spark().unseal(data.nioByteBuffer());
      int length = bytes.remaining() - NettyRequest.HEADER_BYTES;
      if (length < 0 || length > requests.get(index).limitBytes()) {
        throw new ProtocolException("it sent " + length + " bytes for " + requests.get(index));
      }
      reply.cursors()[index] = bytes.getLong();
      reply.lengths()[index] = length;
      RawMemory.view(places[index], length).put(bytes);
      if (awaited.isEmpty()) {
        result.complete(reply);
      }
    } catch (IOException | RuntimeException e) {
      result.completeExceptionally(e);
    }
  }

  @Override
  public void onBlockFetchFailure(String id, Throwable error) {
    result.completeExceptionally(error);
  }

  @Override
  Contents open() throws IOException {
    resultOf(result, timeout);
    List<Chunk> chunks = new ArrayList<>();
    for (int i = 0; i < places.length; i++) {
      chunks.add(new Chunk(places[i], reply.lengths()[i]));
      Counter.READ_SPARK.add(reply.lengths()[i]);
    }
    return new Contents(reply, chunks);
  }

  @Override
  public synchronized void close() {
    closed = true;
    buffer.close();
    result.cancel(false);
  }
}
