package dev.faro.transport;

import dev.faro.memory.Extent;
import dev.faro.memory.Slab;
import java.util.List;

/** The owner's side of a pull. */
public interface RequestHandler {
  /** More in one offer would not fit in a message. */
  int MAX_RANGES = 16_384;

  /** Called on the worker's thread, so it must not block. It answers once, from any thread. */
  void serve(byte[] request, Responder responder);

  /** Bytes that the asker is to get. */
  record Range(Extent extent, long offset, int length) {}

  /** The way back to one asker. */
  interface Responder {
    /** The same for all requests of one peer. */
    long asker();

    /** Whether the asker can get from this slab at full speed. If not, stage its bytes. */
    boolean reaches(Slab slab);

    /**
     * Sends the reply, and the locations of the ranges, which arrive back to back.
     *
     * @param release runs once, when the asker has the bytes, is gone, or has had its time; never
     *     if the worker has ended
     */
    void offer(byte[] reply, List<Range> ranges, Runnable release);

    void refuse(String reason);
  }
}
