package dev.faro.transport;

import dev.faro.transport.ucx.UcxEndpoint;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The connection to one other worker, with our pulls from it and its leases on our memory. It fails
 * once and for good; a later pull or request makes a new one. Only the worker's thread may call it.
 */
final class Peer {
  /** A reader has a dozen windows out, and an executor has at most a few hundred readers. */
  static final int MAX_OPEN_ASKS = 8192;

  final PeerAddress address;
  final UcxEndpoint endpoint;
  final TransferClient puller;

  private final long selfId;
  private final Map<Long, Lease> leases = new HashMap<>();
  private int unanswered;
  private boolean failed;

  private record Lease(Runnable release, long expiryNanos) {}

  Peer(UcxWorker worker, PeerAddress self, PeerAddress address, ProbePages pages)
      throws IOException {
    this.selfId = self.id();
    this.address = address;
    this.endpoint = new UcxEndpoint(worker, address.ucx, this::fail);
    this.puller = new TransferClient(this, self, pages);
  }

  void send(long transfer, Message.Body body) {
    endpoint.send(new Message(selfId, address.id(), transfer, body).encode());
  }

  /**
   * Whether it may have one more ask open. If so, {@link #offer} or {@link #refuse} must follow.
   */
  boolean admitAsk() {
    boolean admitted = unanswered + leases.size() < MAX_OPEN_ASKS;
    unanswered += admitted ? 1 : 0;
    return admitted;
  }

  /** Takes over {@code release}, and runs it exactly once. */
  void offer(long transfer, Message.MetadataResponse offer, Runnable release, long expiryNanos) {
    unanswered--;
    if (failed || leases.putIfAbsent(transfer, new Lease(release, expiryNanos)) != null) {
      release.run();
    } else {
      send(transfer, offer);
    }
  }

  void refuse(long transfer, String reason) {
    unanswered--;
    send(transfer, new Message.Refusal(reason));
  }

  /** Returns whether the lease was still live. */
  boolean release(long transfer) {
    Lease lease = leases.remove(transfer);
    if (lease != null) {
      lease.release.run();
    }
    return lease != null;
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
