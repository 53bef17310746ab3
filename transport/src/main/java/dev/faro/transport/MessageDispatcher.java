package dev.faro.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Passes each message to its peer's client or to the server, and checks deadlines. Only the
 * worker's thread may call it. Its timer runs only while something has a deadline.
 */
final class MessageDispatcher {
  private static final System.Logger LOG = System.getLogger(MessageDispatcher.class.getName());
  private static final int MAX_ERRORS_LOGGED = 4;
  private static final long SWEEP_MILLIS = 200;

  final TransferServer server;

  private final UcxWorker worker;
  private final PeerAddress self;
  private final ProbePages pages;
  private final ProbeHistory history;
  private final Executor timer;
  private final Map<Long, Peer> peers = new HashMap<>();
  private final Set<String> loggedErrors = new HashSet<>();
  private boolean sweepScheduled;
  private boolean closed;

  MessageDispatcher(
      UcxWorker worker,
      PeerAddress self,
      ProbePages pages,
      ProbeHistory history,
      @Nullable NicMemory nic,
      Duration leaseTime) {
    this.worker = worker;
    this.self = self;
    this.pages = pages;
    this.history = history;
    this.timer = CompletableFuture.delayedExecutor(SWEEP_MILLIS, MILLISECONDS, worker);
    this.server = new TransferServer(worker, pages, nic, leaseTime, this::scheduleSweep);
  }

  void transfer(PeerAddress address, Transfer transfer) {
    try {
      connect(address).client.start(transfer);
      scheduleSweep();
    } catch (IOException e) {
      history.recordBreak(address, Route.HOST, /* answered= */ false, System.nanoTime());
      transfer.result.completeExceptionally(e);
    }
  }

  private Peer connect(PeerAddress address) throws IOException {
    if (closed) {
      throw new IOException("this executor's UCX has stopped");
    }
    if (address.application != self.application) {
      throw new IOException("the peer belongs to another application");
    }
    if (isClosing(address.id())) {
      // Closing the old endpoint unmaps all of that peer's GPU memory (uct_cuda_ipc_ep_t).
      throw new IOException("the last connection to the peer is still closing");
    }
    Peer peer = peers.get(address.id());
    if (peer == null || peer.hasFailed()) {
      peer = new Peer(worker, self, address, pages, history);
      peers.put(address.id(), peer);
    }
    return peer;
  }

  private boolean isClosing(long peerId) {
    Peer peer = peers.get(peerId);
    return peer != null && peer.endpoint.isDraining();
  }

  void receive(byte[] bytes) {
    receive(bytes, true);
  }

  private void receive(byte[] bytes, boolean mayWait) {
    try {
      Message message = Message.decode(bytes);
      if (message.receiver() != self.id()) {
        throw new IOException("it was meant for another executor");
      }
      if (mayWait
          && message.body() instanceof Message.MetadataRequest
          && isClosing(message.sender())) {
        // No answer can be sent while the old endpoint drains, so try once more a little later.
        timer.execute(() -> receive(bytes, false));
      } else {
        dispatch(message);
      }
    } catch (IOException | IllegalArgumentException e) {
      if (!closed
          && loggedErrors.size() < MAX_ERRORS_LOGGED
          && loggedErrors.add(String.valueOf(e.getMessage()))) {
        LOG.log(
            Level.WARNING,
            "Faro refused a UCX message, and will not report others like it: " + e.getMessage());
      }
    }
  }

  private void dispatch(Message message) throws IOException {
    long transfer = message.transfer();
    if (message.body() instanceof Message.MetadataRequest request) {
      Peer client = connect(PeerAddress.fromBytes(request.address()));
      client.recordProgress();
      server.handleRequest(client, transfer, request);
      return;
    }
    Peer peer = peers.get(message.sender());
    if (peer == null) {
      return;
    }
    if (message.body() instanceof Message.Inquiry inquiry) {
      peer.onInquiry(transfer, inquiry);
      return;
    }
    peer.recordProgress();
    if (message.body() instanceof Message.MetadataResponse response) {
      peer.client.onResponse(transfer, response);
    } else if (message.body() instanceof Message.Refusal refusal) {
      peer.client.onRefusal(transfer, refusal.reason());
    } else if (message.body() instanceof Message.Released released) {
      peer.client.onReleased(transfer, released.wasLive());
    } else if (message.body() instanceof Message.Release release) {
      boolean wasLive = peer.release(transfer);
      if (release.confirm()) {
        peer.send(transfer, new Message.Released(wasLive));
      }
    }
  }

  private void scheduleSweep() {
    if (!sweepScheduled) {
      sweepScheduled = true;
      timer.execute(this::sweep);
    }
  }

  private void sweep() {
    sweepScheduled = false;
    long now = System.nanoTime();
    for (Peer peer : List.copyOf(peers.values())) {
      if (peer.expire(now)) {
        scheduleSweep();
      }
    }
    peers.values().removeIf(peer -> peer.hasFailed() && !peer.endpoint.isDraining());
  }

  void close() {
    closed = true;
    List.copyOf(peers.values()).forEach(peer -> peer.fail("this executor's UCX has stopped"));
  }
}
