package dev.faro.shuffle.server;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.shuffle.protocol.BodyRequest;
import dev.faro.shuffle.protocol.BodyRequest.Outcome;
import dev.faro.shuffle.storage.BodyLease;
import dev.faro.shuffle.storage.StoredShuffle;
import dev.faro.transport.RequestHandler;
import dev.faro.transport.RequestHandler.Range;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * Offers the bytes of device blocks where they lie if gets reach them all, and else stages them.
 * Its threads and its lease are as in {@link FetchHandler}.
 */
final class BodyAnswer implements Stager.Job {
  private final BodyRequest request;
  private final RequestHandler.Responder responder;
  private final Stager stager;
  private final BodyLease lease = new BodyLease();

  BodyAnswer(BodyRequest request, RequestHandler.Responder responder, Stager stager) {
    this.request = request;
    this.responder = responder;
    this.stager = stager;
  }

  void start(StoredShuffle shuffle) {
    if (!request.ranges().stream().allMatch(range -> shuffle.lease(range, lease))) {
      decline(Outcome.LOST);
      return;
    }
    List<Range> ranges = new ArrayList<>();
    for (BodyLease.Part part : lease.parts()) {
      Extent extent = part.extent();
      if (extent != null
          && responder.reaches(extent.slab())
          && ranges.size() < RequestHandler.MAX_RANGES) {
        ranges.add(new Range(extent, part.offset(), part.length()));
      }
    }
    if (ranges.size() < lease.parts().size()) {
      if (request.mayStage()) {
        stager.stage(
            responder, Outcome.SENT.encode(), (int) request.bytes(), true, this, lease::close);
      } else {
        decline(Outcome.OUT_OF_REACH);
      }
    } else if (ranges.stream().anyMatch(range -> range.extent().kind() == MemoryKind.HOST)) {
      stager.runAside(() -> verifyAndOffer(ranges), responder, lease::close);
    } else {
      responder.offer(Outcome.SENT.encode(), ranges, lease::close);
    }
  }

  private void verifyAndOffer(List<Range> ranges) {
    try {
      for (BodyLease.Part part : lease.parts()) {
        part.verifyInPlace();
      }
      responder.offer(Outcome.SENT.encode(), ranges, lease::close);
    } catch (IOException damaged) {

      decline(Outcome.LOST);
    }
  }

  @Override
  public List<Range> copyTo(Extent area) throws IOException {
    lease.gather(area.address());
    return List.of(new Range(area, 0, (int) request.bytes()));
  }

  private void decline(Outcome outcome) {
    lease.close();
    responder.offer(outcome.encode(), List.of(), () -> {});
  }
}
