package dev.faro.shuffle.serve;

import dev.faro.memory.Pool;
import dev.faro.shuffle.protocol.BodyRequest;
import dev.faro.shuffle.protocol.Request;
import dev.faro.shuffle.store.BlockStore;
import dev.faro.transport.Server;
import java.net.ProtocolException;
import java.util.concurrent.Executor;

/** Answers a peer's request with the locations of its bytes. */
public final class UcxServer implements Server {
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
        Request request = Request.decode(bytes);
        new WindowAnswer(request, responder, stager).start(store.read(request.shuffleId()));
      }
    } catch (ProtocolException e) {
      responder.refuse(e.toString());
    }
  }
}
