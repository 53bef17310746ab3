package dev.faro.shuffle.client;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.storage.Selection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This executor's own blocks. Those in host memory are read in place, under a lease that lasts
 * until the window is closed.
 */
final class LocalWindow extends Fetch {
  private final ClientContext routes;
  private final int shuffleId;
  private @Nullable Selection selection;
  private @Nullable Extent buffer;

  LocalWindow(
      ClientContext routes, int shuffleId, Attempt attempt, List<PendingRange> asked, int bytes) {
    super(attempt, asked, bytes);
    this.routes = routes;
    this.shuffleId = shuffleId;
  }

  @Override
  CompletableFuture<?> start() {
    return CompletableFuture.completedFuture(null);
  }

  @Override
  Contents open() throws IOException {
    Selection leased = lease(bytes);
    FetchResponse reply = select(leased);
    if (!toCopy(leased).isEmpty()) {
      Pool pool = routes.receivePool();
      buffer = pool.tryAllocate(bytes);
      if (buffer == null) {
        int most = Math.min(bytes, FetchPlanner.MAX_PAST_CAP_BYTES);
        leased.close();
        leased = lease(most);
        reply = select(leased);
        buffer = pool.allocatePastCap(most);
      }
      Selection.gather(toCopy(leased), buffer.address());
    }
    Counter.READ_LOCAL.add(leased.bytes());
    long copy = buffer == null ? 0 : buffer.address();
    List<Chunk> chunks = new ArrayList<>(leased.parts().size());
    for (Selection.Part part : leased.parts()) {
      long inPlace = part.hostAddress();
      chunks.add(new Chunk(inPlace == 0 ? copy : inPlace, part.length()));
      copy += inPlace == 0 ? part.length() : 0;
    }
    return new Contents(reply, chunks);
  }

  /** Returns an empty lease, which is closed with the window. */
  private Selection lease(int limitBytes) {
    selection = new Selection(limitBytes);
    return selection;
  }

  private FetchResponse select(Selection into) {
    return routes.store().read(shuffleId).answer(request(shuffleId), into);
  }

  /** These are on disk or on the GPU. */
  private static List<Selection.Part> toCopy(Selection leased) {
    return leased.parts().stream().filter(part -> part.hostAddress() == 0).toList();
  }

  @Override
  public void close() {
    if (selection != null) {
      selection.close();
    }
    if (buffer != null) {
      buffer.close();
    }
  }
}
