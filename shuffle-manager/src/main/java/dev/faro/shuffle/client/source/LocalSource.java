package dev.faro.shuffle.client.source;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.Attempt;
import dev.faro.shuffle.client.BlockSource;
import dev.faro.shuffle.client.Fetch;
import dev.faro.shuffle.client.FetchPlanner;
import dev.faro.shuffle.client.FetchResult;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.ReadLease;
import dev.faro.shuffle.storage.StoredShuffle;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Reads this executor's own store. Bytes that the reader can address are read in place, under a
 * lease that lasts until the fetch is closed. The rest is copied to a receive buffer.
 */
public record LocalSource(BlockStore store, Pool receivePool) implements BlockSource {
  private static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(null);

  @Override
  public Fetch start(Attempt attempt, FetchRequest request, List<Target> into) {
    return new LeasedRead(request);
  }

  private final class LeasedRead implements Fetch {
    private final FetchRequest request;
    private final boolean framed;
    private @Nullable ReadLease lease;
    private @Nullable Extent buffer;

    LeasedRead(FetchRequest request) {
      this.request = request;
      this.framed = request.isFramed();
    }

    @Override
    public CompletableFuture<?> arrival() {
      return DONE;
    }

    @Override
    public FetchResult result() throws IOException {
      StoredShuffle shuffle = store.read(request.shuffleId());
      lease = new ReadLease(request.maxBytes());
      FetchResponse response = shuffle.lease(request.ranges(), lease);
      if (!toCopy(lease).isEmpty()) {
        int bytes = Math.min(request.maxBytes(), FetchRequest.MAX_BUFFERED_BYTES);
        buffer = receivePool.tryAllocate(bytes);
        if (buffer == null) {
          bytes = Math.min(bytes, FetchPlanner.MAX_PAST_CAP_BYTES);
          buffer = receivePool.allocatePastCap(bytes);
        }
        if (lease.bytes() > bytes) {
          lease.close();
          lease = new ReadLease(bytes);
          response = shuffle.lease(request.ranges(), lease);
        }
        ReadLease.copy(toCopy(lease), buffer.address());
      }
      Counter.READ_LOCAL.addForShuffle(request.shuffleId(), lease.bytes());
      return new FetchResult(response, chunks(lease));
    }

    private List<FetchResult.Chunk> chunks(ReadLease leased) throws IOException {
      List<FetchResult.Chunk> chunks = new ArrayList<>(leased.slices().size());
      long nextCopy = buffer == null ? 0 : buffer.address();
      for (ReadLease.Slice slice : leased.slices()) {
        long address = addressInPlace(slice);
        if (address == 0) {
          address = nextCopy;
          nextCopy += slice.length();
        } else {
          slice.verify();
        }
        chunks.add(new FetchResult.Chunk(address, slice.length()));
      }
      return chunks;
    }

    /** Returns zero if a copy is needed: frames need host memory, and device bytes any memory. */
    private long addressInPlace(ReadLease.Slice slice) {
      return framed ? slice.hostAddress() : slice.address();
    }

    private List<ReadLease.Slice> toCopy(ReadLease leased) {
      return leased.slices().stream().filter(slice -> addressInPlace(slice) == 0).toList();
    }

    @Override
    public CompletableFuture<?> close() {
      if (lease != null) {
        lease.close();
      }
      if (buffer != null) {
        buffer.close();
      }
      return DONE;
    }
  }
}
