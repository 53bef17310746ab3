package dev.faro.shuffle.server;

import dev.faro.memory.Pool;
import dev.faro.shuffle.protocol.BodyRequest;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.transport.RequestHandler;
import java.net.ProtocolException;
import java.util.concurrent.Executor;

/** Answers a peer's request with the locations of its bytes. */
public final class UcxServer implements RequestHandler {
  private final BlockStore store;
  private final Stager stager;

  /** Work on disk and on the GPU runs on {@code slowWork}, so that it holds up no other get. */
  public UcxServer(BlockStore store, Pool stagingPool, Executor slowWork) {
    this.store = store;
    this.stager = new Stager(stagingPool, slowWork);
  }

  @Override
  public void serve(byte[] bytes, Responder responder) {
    try {
      if (BodyRequest.isIn(bytes)) {
        BodyRequest request = BodyRequest.decode(bytes);
        new BodyAnswer(request, responder, stager).start(store.read(request.shuffleId()));
      } else {
        FetchRequest request = FetchRequest.decode(bytes);
        new FetchHandler(request, responder, stager).start(store.read(request.shuffleId()));
      }
    } catch (ProtocolException e) {
      responder.refuse(e.toString());
    }
  }
}
