package dev.faro.shuffle.fetch;

import dev.faro.memory.Extent;
import dev.faro.shuffle.ops.Counter;
import dev.faro.shuffle.protocol.Reply;
import dev.faro.shuffle.run.Selection;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This executor's own blocks. Those in host memory are read in place, under a lease with no end.
 */
final class LocalWindow extends Window {
  private final Routes routes;
  private final int shuffleId;
  private final Selection selection;
  private @Nullable Extent buffer;

  LocalWindow(Routes routes, int shuffleId, Attempt attempt, List<Remainder> asked, int bytes) {
    super(attempt, asked, bytes);
    this.routes = routes;
    this.shuffleId = shuffleId;
    this.selection = new Selection(bytes);
  }

  @Override
  CompletableFuture<?> start() {
    return CompletableFuture.completedFuture(null);
  }

  @Override
  Contents open() throws IOException {
    Reply reply = routes.store().read(shuffleId).answer(request(shuffleId), selection);
    Counter.READ_LOCAL.add(selection.bytes());
    List<Selection.Part> elsewhere =
        selection.parts().stream().filter(part -> part.hostAddress() == 0).toList();
    long copy = 0;
    if (!elsewhere.isEmpty()) {
      // The same size each time, so that buffers past the pool's cap fit each other's places.
      buffer = routes.receivePool().allocatePastCap(bytes);
      copy = buffer.address();
      Selection.gather(elsewhere, copy);
    }
    List<Segment> segments = new ArrayList<>(selection.parts().size());
    for (Selection.Part part : selection.parts()) {
      long inPlace = part.hostAddress();
      segments.add(new Segment(inPlace == 0 ? copy : inPlace, part.length()));
      copy += inPlace == 0 ? part.length() : 0;
    }
    return new Contents(reply, segments);
  }

  @Override
  public void close() {
    selection.close();
    if (buffer != null) {
      buffer.close();
    }
  }
}
