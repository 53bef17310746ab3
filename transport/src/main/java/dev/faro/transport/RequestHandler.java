package dev.faro.transport;

import dev.faro.memory.Extent;
import dev.faro.memory.Slab;
import java.util.List;

/** The server's side of a transfer: it turns a request into ranges of registered memory. */
public interface RequestHandler {
  /** The most ranges in one response. More would not fit in a message. */
  int MAX_RANGES = 16_384;

  /** Runs on the worker's thread, so it must not block. It must respond once, from any thread. */
  void serve(byte[] request, Responder responder);

  /** A range of an extent for the client to get. */
  record Range(Extent extent, long offset, int length) {}

  /** Sends the response to one request. */
  interface Responder {
    /** Returns the client's id, which is the same for all requests of one peer. */
    long peerId();

    /** Returns whether the client can get from this slab at full speed. If not, stage the bytes. */
    boolean reaches(Slab slab);

    /**
     * Sends the reply and the locations of the ranges, which the client receives back to back.
     *
     * @param release runs once, when the client has the bytes, disconnects or lets its lease
     *     expire; it never runs if the worker has stopped
     */
    void respond(byte[] reply, List<Range> ranges, Runnable release);

    void refuse(String reason);
  }
}
