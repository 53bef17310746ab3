package dev.faro.shuffle.server;

import dev.faro.memory.Extent;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.storage.Selection;
import dev.faro.shuffle.storage.Selection.Part;
import dev.faro.shuffle.storage.StoredShuffle;
import dev.faro.transport.RequestHandler;
import dev.faro.transport.RequestHandler.Range;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Offers a window's frames where they lie, except those that a get cannot reach, or that are too
 * small to be worth one, which are copied together. It starts on UCX's thread, and copies on
 * whichever thread finds room. Its lease closes once, when the offer ends or is refused.
 */
final class FetchHandler implements Stager.Job {
  /** A get of less costs more than a copy does. */
  private static final int SMALL_BYTES = 32 << 10;

  private final FetchRequest request;
  private final RequestHandler.Responder responder;
  private final Stager stager;
  private final Selection selection;
  private final List<Part> staged = new ArrayList<>();

  FetchHandler(FetchRequest request, RequestHandler.Responder responder, Stager stager) {
    this.request = request;
    this.responder = responder;
    this.stager = stager;
    this.selection = new Selection(request.limitBytes(), RequestHandler.MAX_RANGES);
  }

  void start(StoredShuffle shuffle) {
    byte[] reply = shuffle.answer(request, selection).encode();
    // Frames that describe device blocks are few, and must not queue for staging behind others.
    boolean gathers = selection.parts().size() > 1 && !shuffle.hasDeviceBlocks();
    int stagedBytes = 0;
    boolean slow = false;
    boolean optional = true;
    for (Part part : selection.parts()) {
      Extent extent = part.extent();
      boolean reached = extent != null && responder.reaches(extent.slab());
      if (!reached || (gathers && part.length() < SMALL_BYTES)) {
        optional &= reached;
        staged.add(part);
        stagedBytes += part.length();
        slow |= part.hostAddress() == 0;
      }
    }
    // Reads from a slow disk may be holding all of the staging pool.
    if (optional && !staged.isEmpty() && !stager.hasRoom(responder, stagedBytes)) {
      staged.clear();
    }
    if (staged.isEmpty()) {
      responder.offer(reply, ranges(null), selection::close);
    } else {
      stager.stage(responder, reply, stagedBytes, slow, this, selection::close);
    }
  }

  @Override
  public List<Range> copyTo(Extent area) throws IOException {
    Selection.gather(staged, area.address());
    return ranges(area);
  }

  /** Staged parts that follow each other share one range. */
  private List<Range> ranges(@Nullable Extent area) {
    List<Range> ranges = new ArrayList<>();
    int nextStaged = 0;
    int start = 0;
    int end = 0;
    for (Part part : selection.parts()) {
      Extent extent = part.extent();
      if (extent == null || (nextStaged < staged.size() && staged.get(nextStaged) == part)) {
        nextStaged++;
        end += part.length();
      } else {
        addStaged(ranges, area, start, end);
        start = end;
        ranges.add(new Range(extent, part.offset(), part.length()));
      }
    }
    addStaged(ranges, area, start, end);
    return ranges;
  }

  private static void addStaged(List<Range> ranges, @Nullable Extent area, int start, int end) {
    if (area != null && end > start) {
      ranges.add(new Range(area, start, end - start));
    }
  }
}
