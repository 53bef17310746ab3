package dev.faro.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Slab;
import dev.faro.transport.Message.Want;
import dev.faro.transport.ucx.Registration;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands each message to its peer or to the server, and watches deadlines. Only the worker's thread
 * may call it. Its timer runs only while something has a deadline.
 */
final class Switchboard {
  private static final Logger LOG = LoggerFactory.getLogger(Switchboard.class);
  private static final long SWEEP_MILLIS = 200;

  private final UcxWorker worker;
  private final PeerAddress self;
  private final long leaseNanos;
  private final Executor timer;
  private final Map<Long, Peer> peers = new HashMap<>();
  private Server server = (request, responder) -> responder.refuse("it serves nothing");
  private List<Extent> probePages = List.of();
  private boolean sweepScheduled;
  private boolean closed;
  private boolean warned;

  Switchboard(UcxWorker worker, Duration leaseTime) {
    this.worker = worker;
    this.self = new PeerAddress(new SecureRandom().nextLong(), worker.address());
    this.leaseNanos = leaseTime.toNanos();
    this.timer = CompletableFuture.delayedExecutor(SWEEP_MILLIS, MILLISECONDS, worker);
  }

  PeerAddress self() {
    return self;
  }

  void serve(Server server, List<Extent> probePages) {
    this.server = server;
    this.probePages = probePages;
  }

  void pull(PeerAddress address, Pull pull) {
    try {
      connect(address).puller().start(pull);
      scheduleSweep();
    } catch (IOException e) {
      pull.result.completeExceptionally(e);
    }
  }

  private Peer connect(PeerAddress address) throws IOException {
    if (closed) {
      throw new IOException("this executor's UCX has stopped");
    }
    Peer peer = peers.get(address.id());
    if (peer == null || peer.hasFailed()) {
      peer = new Peer(worker, self, address);
      peers.put(address.id(), peer);
    }
    return peer;
  }

  void receive(byte[] bytes) {
    try {
      Message message = Message.decode(bytes);
      if (message.receiver() != self.id()) {
        throw new IOException("it was meant for another executor");
      }
      dispatch(message);
    } catch (IOException e) {
      if (!warned && !closed) {
        warned = true;
        LOG.warn("Faro ignored a UCX message, and will not report others: {}", e.getMessage());
      }
    }
  }

  private void dispatch(Message message) throws IOException {
    if (message.body() instanceof Message.Ask ask) {
      answer(connect(new PeerAddress(message.sender(), ask.ucxAddress())), message.pull(), ask);
      return;
    }
    Peer peer = peers.get(message.sender());
    if (peer == null) {
      return;
    }
    if (message.body() instanceof Message.Offered offer) {
      peer.puller().onOffer(message.pull(), offer);
    } else if (message.body() instanceof Message.Refusal refusal) {
      peer.puller().onRefusal(message.pull(), refusal.reason());
    } else {
      peer.release(message.pull());
    }
  }

  private void answer(Peer peer, long pull, Message.Ask ask) {
    if (ask.want() == Want.HOST_PROBE || ask.want() == Want.DEVICE_PROBE) {
      MemoryKind kind = ask.want() == Want.HOST_PROBE ? MemoryKind.HOST : MemoryKind.DEVICE;
      List<Server.Range> page =
          probePages.stream()
              .filter(extent -> extent.kind() == kind && worker.registration(extent.slab()) != null)
              .map(extent -> new Server.Range(extent, 0, Transport.PROBE_BYTES))
              .toList();
      peer.send(pull, locate(new byte[0], page));
    } else {
      server.serve(ask.request(), new Responder(peer, pull, ask.want()));
    }
  }

  private Message.Offered locate(byte[] reply, List<Server.Range> ranges) {
    List<Message.RemoteSlab> slabs = new ArrayList<>();
    List<Message.Stretch> stretches = new ArrayList<>();
    Map<Slab, Integer> indexes = new HashMap<>();
    for (Server.Range range : ranges) {
      Objects.checkFromIndexSize(range.offset(), range.length(), range.extent().length());
      Slab slab = range.extent().slab();
      int index = indexes.computeIfAbsent(slab, first -> slabs.size());
      if (index == slabs.size()) {
        Registration known = Objects.requireNonNull(worker.registration(slab), "unregistered slab");
        slabs.add(
            new Message.RemoteSlab(
                known.id(), slab.kind(), slab.address(), slab.length(), known.remoteKey()));
      }
      long offset = range.extent().address() - slab.address() + range.offset();
      stretches.add(new Message.Stretch(index, offset, range.length()));
    }
    return new Message.Offered(reply, slabs, stretches);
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
    peers.values().removeIf(Peer::hasFailed);
  }

  void close() {
    closed = true;
    List.copyOf(peers.values()).forEach(peer -> peer.fail("this executor's UCX has stopped"));
  }

  private final class Responder implements Server.Responder {
    private final Peer peer;
    private final long pull;
    private final Want want;

    Responder(Peer peer, long pull, Want want) {
      this.peer = peer;
      this.pull = pull;
      this.want = want;
    }

    @Override
    public boolean reaches(Slab slab) {
      boolean wanted =
          slab.kind() == MemoryKind.HOST
              || (slab.kind() == MemoryKind.DEVICE && want == Want.HOST_OR_DEVICE_BYTES);
      return wanted && worker.registration(slab) != null;
    }

    @Override
    public void offer(byte[] reply, List<Server.Range> ranges, Runnable release) {
      worker.execute(
          () -> {
            peer.offer(pull, locate(reply, ranges), release, System.nanoTime() + leaseNanos);
            scheduleSweep();
          });
    }

    @Override
    public void refuse(String reason) {
      worker.execute(() -> peer.send(pull, new Message.Refusal(reason)));
    }
  }
}
