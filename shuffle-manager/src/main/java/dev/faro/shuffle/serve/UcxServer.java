package dev.faro.shuffle.serve;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.shuffle.ops.Counter;
import dev.faro.shuffle.protocol.Request;
import dev.faro.shuffle.store.BlockStore;
import dev.faro.shuffle.store.Selection;
import dev.faro.shuffle.store.Selection.Part;
import dev.faro.transport.Server;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Answers a request with the locations of its bytes. They are offered where they lie, except those
 * that a get cannot reach, or that are too small to be worth one, which are copied together.
 */
public final class UcxServer implements Server {
  /** A get of less costs more than a copy does. */
  private static final int SMALL_BYTES = 32 << 10;

  private final BlockStore store;
  private final Staging staging;
  private final Executor slowCopies;

  /** Copies from disk and from the GPU run on {@code slowCopies}, so they hold up no other get. */
  public UcxServer(BlockStore store, Pool stagingPool, Executor slowCopies) {
    this.store = store;
    this.staging = new Staging(stagingPool);
    this.slowCopies = slowCopies;
  }

  @Override
  public void serve(byte[] bytes, Responder responder) {
    Request request;
    try {
      request = Request.decode(bytes);
    } catch (ProtocolException e) {
      responder.refuse(e.toString());
      return;
    }
    Selection selection = new Selection(request.limitBytes());
    byte[] reply = request.answer(store.read(request.shuffleId()), selection).encode();
    new Answer(responder, reply, selection).start();
  }

  private final class Answer {
    private final Responder responder;
    private final byte[] reply;
    private final Selection selection;
    private final List<Part> staged = new ArrayList<>();
    private int stagedBytes;

    Answer(Responder responder, byte[] reply, Selection selection) {
      this.responder = responder;
      this.reply = reply;
      this.selection = selection;
    }

    void start() {
      for (Part part : selection.parts()) {
        Extent extent = part.extent();
        boolean small = part.length() < SMALL_BYTES && selection.parts().size() > 1;
        if (extent == null || small || !responder.reaches(extent.slab())) {
          staged.add(part);
          stagedBytes += part.length();
        }
      }
      if (staged.isEmpty()) {
        responder.offer(reply, ranges(null), selection::close);
      } else {
        staging.whenRoom(stagedBytes, this::stageIn);
      }
    }

    private void stageIn(@Nullable Extent area) {
      if (area == null) {
        selection.close();
        responder.refuse("it cannot register memory to stage blocks in; raise ulimit -l there");
      } else if (staged.stream().allMatch(part -> part.hostAddress() != 0)) {
        copyAndOffer(area);
      } else {
        try {
          slowCopies.execute(() -> copyAndOffer(area));
        } catch (RejectedExecutionException stopping) {
          release(area);
          responder.refuse("it is stopping");
        }
      }
    }

    private void copyAndOffer(Extent area) {
      try {
        Selection.gather(staged, area.address());
      } catch (IOException | RuntimeException e) {
        release(area);
        responder.refuse("it cannot read its own blocks: " + e);
        return;
      }
      Counter.STAGED.add(stagedBytes);
      responder.offer(reply, ranges(area), () -> release(area));
    }

    private void release(Extent area) {
      selection.close();
      staging.giveBack(area);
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
  }

  private static void addStaged(List<Range> ranges, @Nullable Extent area, int start, int end) {
    if (area != null && end > start) {
      ranges.add(new Range(area, start, end - start));
    }
  }
}
