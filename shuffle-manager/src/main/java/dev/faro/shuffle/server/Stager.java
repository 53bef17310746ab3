package dev.faro.shuffle.server;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.transport.RequestHandler;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Copies what a get cannot reach into a staging area, and offers it from there. Thread-safe. */
final class Stager {
  private final BounceBufferPool staging;
  private final Executor slowWork;

  /** What to stage for one request. */
  interface Job {
    /** Fills the area, and returns all the ranges to offer. */
    List<RequestHandler.Range> copyTo(Extent area) throws IOException;
  }

  /** Work on disk and on the GPU runs on {@code slowWork}, so that it holds up no other get. */
  Stager(Pool pool, Executor slowWork) {
    this.staging = new BounceBufferPool(pool);
    this.slowWork = slowWork;
  }

  boolean hasRoom(RequestHandler.Responder asker, int bytes) {
    return staging.hasRoom(asker.asker(), bytes);
  }

  /** Answers the asker one way or another, and runs {@code release} once. */
  void stage(
      RequestHandler.Responder asker,
      byte[] reply,
      int bytes,
      boolean slow,
      Job job,
      Runnable release) {
    staging.whenRoom(
        asker.asker(),
        bytes,
        area -> {
          if (area == null) {
            release.run();
            asker.refuse("it cannot register memory to stage blocks in; raise ulimit -l there");
            return;
          }
          Runnable releaseAll =
              () -> {
                release.run();
                staging.giveBack(asker.asker(), area);
              };
          Runnable copy =
              () -> {
                try {
                  List<RequestHandler.Range> ranges = job.copyTo(area);
                  Counter.STAGED.add(bytes);
                  asker.offer(reply, ranges, releaseAll);
                } catch (IOException | RuntimeException e) {
                  releaseAll.run();
                  asker.refuse("it cannot read its own blocks: " + e);
                }
              };
          if (slow) {
            runAside(copy, asker, releaseAll);
          } else {
            copy.run();
          }
        });
  }

  /** Runs the work off the caller's thread, or else {@code release}, and refuses. */
  void runAside(Runnable work, RequestHandler.Responder asker, Runnable release) {
    try {
      slowWork.execute(work);
    } catch (RejectedExecutionException stopping) {
      release.run();
      asker.refuse("it is stopping");
    }
  }
}
