package dev.faro.shuffle.server;

import dev.faro.memory.Pool;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.transport.RequestHandler;
import java.net.ProtocolException;
import java.util.concurrent.Executor;

/** Answers the fetch requests that peers send over UCX. */
public final class UcxServer implements RequestHandler {
  private final BlockStore store;
  private final BounceBufferPool bounceBuffers;
  private final Executor copyThreads;

  /** Copies from disk and GPU run on {@code copyThreads}, so that they never block UCX's thread. */
  public UcxServer(BlockStore store, Pool bouncePool, Executor copyThreads) {
    this.store = store;
    this.bounceBuffers = new BounceBufferPool(bouncePool);
    this.copyThreads = copyThreads;
  }

  @Override
  public void serve(byte[] bytes, Responder responder) {
    try {
      FetchRequest request = FetchRequest.decode(bytes);
      new FetchHandler(request, responder, bounceBuffers, copyThreads)
          .start(store.read(request.shuffleId()));
    } catch (ProtocolException e) {
      responder.refuse(e.toString());
    }
  }
}
