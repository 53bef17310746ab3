package dev.faro.transport;

import dev.faro.transport.ucx.UcxEndpoint;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The connection to one other worker, with our transfers from it and its leases on our memory.
 * Failure is final: the next request creates a new peer. Only the worker's thread may call it.
 */
final class Peer {
  /**
   * A reader has about a dozen requests in flight, and an executor at most a few hundred readers.
   */
  static final int MAX_OPEN_REQUESTS = 8192;

  final PeerAddress address;
  final UcxEndpoint endpoint;
  final TransferClient client;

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
    this.client = new TransferClient(this, self, pages);
  }

  void send(long transfer, Message.Body body) {
    endpoint.send(new Message(selfId, address.id(), transfer, body).encode());
  }

  /** Admits a request if under the limit. Then {@link #respond} or {@link #refuse} must follow. */
  boolean admitRequest() {
    boolean admitted = unanswered + leases.size() < MAX_OPEN_REQUESTS;
    unanswered += admitted ? 1 : 0;
    return admitted;
  }

  /** Sends the response and opens a lease. {@code release} runs exactly once, when that ends. */
  void respond(
      long transfer, Message.MetadataResponse response, Runnable release, long expiryNanos) {
    unanswered--;
    if (failed || leases.putIfAbsent(transfer, new Lease(release, expiryNanos)) != null) {
      release.run();
    } else {
      send(transfer, response);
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

  /** Ends overdue transfers and leases, and returns whether any deadline remains. */
  boolean expire(long nowNanos) {
    if (client.isOverdue(nowNanos)) {
      fail("the peer did not answer in time");
    }
    leases.entrySet().stream()
        .filter(entry -> nowNanos - entry.getValue().expiryNanos > 0)
        .map(Map.Entry::getKey)
        .toList()
        .forEach(this::release);
    return !leases.isEmpty() || !client.isIdle();
  }

  boolean hasFailed() {
    return failed;
  }

  void fail(String reason) {
    if (!failed) {
      failed = true;
      endpoint.close();
      client.fail(reason);
      List.copyOf(leases.keySet()).forEach(this::release);
    }
  }
}
