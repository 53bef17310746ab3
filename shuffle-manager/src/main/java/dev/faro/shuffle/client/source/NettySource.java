package dev.faro.shuffle.client.source;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.Attempt;
import dev.faro.shuffle.client.BlockSource;
import dev.faro.shuffle.client.Fetch;
import dev.faro.shuffle.client.FetchResult;
import dev.faro.shuffle.client.PeerLink;
import dev.faro.shuffle.client.RemoteExecutor;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.BlockRange;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.NettyRequest;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.network.buffer.ManagedBuffer;
import org.apache.spark.network.shuffle.BlockFetchingListener;
import org.jspecify.annotations.Nullable;

/**
 * Fetches from another executor's store over Spark's transport.
 *
 * @param batchIds false under the old fetch protocol, which has no batch block ids
 */
public record NettySource(NettyClient netty, boolean batchIds, LogOnce log) implements BlockSource {
  @Override
  public Fetch start(Attempt attempt, FetchRequest request, List<Target> into) {
    RemoteExecutor executor = attempt.executor();
    logFirstUse(executor);
    Responses responses = new Responses(attempt.link(), request, into);
    List<Map<String, Integer>> calls = new ArrayList<>();
    for (int i = 0; i < into.size(); i++) {
      BlockRange range = request.ranges().get(i);
      // One fetchBlocks call can name each map once, so each byte range gets its own call.
      if (i == 0 || range instanceof ByteRange) {
        calls.add(new LinkedHashMap<>());
      }
      NettyRequest one =
          new NettyRequest(request.shuffleId(), range, (int) into.get(i).length(), request.codec());
      calls.get(calls.size() - 1).put(one.toBlockId(batchIds).name(), i);
    }
    for (Map<String, Integer> indexById : calls) {
      String[] ids = indexById.keySet().toArray(String[]::new);
      netty.fetchFromStore(executor, ids, responses.listener(indexById), responses.arrival);
    }
    return responses;
  }

  private void logFirstUse(RemoteExecutor executor) {
    if (requireNonNull(executor.address()).ofAnotherVersion()) {
      log.warn(
          ExecutorAddress.class,
          "is of another version on executor %s; give all executors the same jar."
              .formatted(executor.id()));
    }
    if (log.isNew(NettySource.class)) {
      log.inform(
          NettySource.class,
          "reads blocks over Spark's transport, first from executor " + executor.id());
    }
  }

  /** Netty's threads write to the targets under this object's lock, and not after it is closed. */
  private final class Responses implements Fetch {
    private final CompletableFuture<@Nullable Void> arrival = new CompletableFuture<>();
    private final long startNanos = System.nanoTime();
    private final PeerLink link;
    private final FetchRequest request;
    private final List<Target> into;
    private final FetchResponse[] headers;
    private final int[] receivedBytes;
    private final BitSet received = new BitSet();

    Responses(PeerLink link, FetchRequest request, List<Target> into) {
      this.link = link;
      this.request = request;
      this.into = into;
      this.headers = new FetchResponse[into.size()];
      this.receivedBytes = new int[into.size()];
    }

    BlockFetchingListener listener(Map<String, Integer> indexById) {
      return new BlockFetchingListener() {
        @Override
        public void onBlockFetchSuccess(String id, ManagedBuffer data) {
          receive(requireNonNull(indexById.get(id)), data);
        }

        @Override
        public void onBlockFetchFailure(String id, Throwable error) {
          arrival.completeExceptionally(error);
        }
      };
    }

    private synchronized void receive(int index, ManagedBuffer data) {
      if (arrival.isDone() || received.get(index)) {
        return;
      }
      try {
        ByteBuffer bytes = netty.decrypt(data.nioByteBuffer());
        headers[index] = readHeader(bytes);
        int length = bytes.remaining();
        Target target = into.get(index);
        if (length > target.length()) {
          throw new ProtocolException(
              "it sent %d bytes for a limit of %d".formatted(length, target.length()));
        }
        receivedBytes[index] = length;
        long serverNanos = MICROSECONDS.toNanos(headers[index].chunks().micros());
        link.recordTcp(length, startNanos, System.nanoTime(), serverNanos);
        RawMemory.view(target.address(), length).put(bytes);
        received.set(index);
        if (received.nextClearBit(0) == into.size()) {
          arrival.complete(null);
        }
      } catch (IOException | RuntimeException e) {
        arrival.completeExceptionally(e);
      }
    }

    /** See {@link NettyRequest} for the two layouts. */
    private FetchResponse readHeader(ByteBuffer bytes) throws ProtocolException {
      if (!request.codec().isCompressed()) {
        return FetchResponse.of(bytes.getLong(), bytes.remaining());
      }
      int length = bytes.getInt();
      if (length < 0 || length > bytes.remaining()) {
        throw new ProtocolException("the response is cut short");
      }
      byte[] header = new byte[length];
      bytes.get(header);
      return FetchResponse.decode(header);
    }

    @Override
    public CompletableFuture<?> arrival() {
      return arrival;
    }

    @Override
    public FetchResult result() throws IOException {
      FetchResponse response = new FetchResponse(new long[into.size()], new int[into.size()]);
      List<FetchResult.Chunk> chunks = new ArrayList<>();
      for (int i = 0; i < into.size(); i++) {
        Counter.READ_SPARK.addForShuffle(request.shuffleId(), receivedBytes[i]);
        int length = Decompression.inPlace(request, headers[i], into.get(i), receivedBytes[i]);
        response.cursors()[i] = headers[i].cursors()[0];
        response.lengths()[i] = length;
        chunks.add(new FetchResult.Chunk(into.get(i).address(), length));
      }
      return new FetchResult(response, chunks);
    }

    @Override
    public synchronized CompletableFuture<?> close() {
      arrival.cancel(false);
      return arrival;
    }
  }
}
