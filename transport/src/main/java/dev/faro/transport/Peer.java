package dev.faro.transport;

import dev.faro.transport.ucx.UcxEndpoint;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The connection to one other worker, with our pulls from it and its leases on our memory. It fails
 * once and for good; a later pull or request makes a new one. Only the worker's thread may call it.
 */
final class Peer {
  /** Shared, so that a late answer on a failed connection cannot match a pull on its successor. */
  private static final AtomicLong PULL_IDS = new AtomicLong();

  private final PeerAddress self;
  private final long id;
  private final UcxEndpoint endpoint;
  private final Puller puller = new Puller(this);
  private final Map<Long, Lease> leases = new HashMap<>();
  private boolean failed;

  private record Lease(Runnable release, long expiryNanos) {}

  Peer(UcxWorker worker, PeerAddress self, PeerAddress address) throws IOException {
    this.self = self;
    this.id = address.id();
    this.endpoint = new UcxEndpoint(worker, address.ucx(), this::fail);
  }

  UcxEndpoint endpoint() {
    return endpoint;
  }

  Puller puller() {
    return puller;
  }

  long newPullId() {
    return PULL_IDS.incrementAndGet();
  }

  void ask(long pull, Message.Want want, byte[] request) {
    send(pull, new Message.Ask(want, self.ucx(), request));
  }

  void send(long pull, Message.Body body) {
    endpoint.send(new Message(self.id(), id, pull, body).encode());
  }

  /** Takes over {@code release}, and runs it exactly once. */
  void offer(long pull, Message.Offered offer, Runnable release, long expiryNanos) {
    if (failed || leases.putIfAbsent(pull, new Lease(release, expiryNanos)) != null) {
      release.run();
    } else {
      send(pull, offer);
    }
  }

  void release(long pull) {
    Lease lease = leases.remove(pull);
    if (lease != null) {
      lease.release.run();
    }
  }

  /** Ends what has had its time, and returns whether anything still has a deadline. */
  boolean expire(long nowNanos) {
    if (puller.isOverdue(nowNanos)) {
      fail("it did not answer in time");
    }
    leases.entrySet().stream()
        .filter(entry -> nowNanos - entry.getValue().expiryNanos > 0)
        .map(Map.Entry::getKey)
        .toList()
        .forEach(this::release);
    return !leases.isEmpty() || !puller.isIdle();
  }

  boolean hasFailed() {
    return failed;
  }

  void fail(String reason) {
    if (!failed) {
      failed = true;
      endpoint.close();
      puller.fail(reason);
      List.copyOf(leases.keySet()).forEach(this::release);
    }
  }
}
