package dev.faro.transport;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.faro.transport.ucx.UcxEndpoint;
import dev.faro.transport.ucx.UcxWorker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The connection to one other worker, with our transfers from it and its leases on our memory.
 * Timeouts and leases count from the peer's last progress, since on a slow link a transfer may
 * queue for any time.
 *
 * <p>Failure is final: the next request creates a new peer. Only the worker's thread may call it.
 */
final class Peer {
  /**
   * A reader has about a dozen requests in flight, and an executor at most a few hundred readers.
   */
  static final int MAX_OPEN_REQUESTS = 8192;

  private static final long RENEWAL_NANOS = SECONDS.toNanos(1);

  final PeerAddress address;
  final UcxEndpoint endpoint;
  final TransferClient client;

  /** Ours, and any that is paired with the peer's. */
  private final List<UcxEndpoint> endpoints = new ArrayList<>();

  private final long selfId;
  private final Map<Long, Lease> leases = new HashMap<>();
  private final Set<Long> unanswered = new HashSet<>();
  private boolean failed;
  private long lastProgressNanos = System.nanoTime();
  private long lastSentNanos;
  private long lastInquiryNanos = System.nanoTime();

  private record Lease(Runnable release, long startNanos, long nanos) {}

  Peer(
      UcxWorker worker,
      PeerAddress self,
      PeerAddress address,
      ProbePages pages,
      ProbeHistory history)
      throws IOException {
    this.selfId = self.id();
    this.address = address;
    this.endpoint = connect(worker, self);
    this.client = new TransferClient(this, self, pages, history);
  }

  /**
   * Over TCP between hosts, each end sends its messages and gets on a connection of its own. On a
   * shared one, a request would queue behind the bytes that the other end is getting, and the link
   * would carry data in one direction at a time. UCX pairs two workers' endpoints in the order of
   * their making, and answers the peer's gets on the one that is paired with the peer's.
   */
  private UcxEndpoint connect(UcxWorker worker, PeerAddress self) throws IOException {
    Capabilities other = address.capabilities;
    boolean overTcp =
        !self.capabilities.sharesHostWith(other) && !self.capabilities.sharesRdmaWith(other);
    try {
      while (endpoints.size() < (overTcp ? 2 : 1)) {
        endpoints.add(new UcxEndpoint(worker, address.ucx, this::fail));
      }
    } catch (IOException e) {
      endpoints.forEach(UcxEndpoint::close);
      throw e;
    }
    return endpoints.get(overTcp && self.id() > address.id() ? 1 : 0);
  }

  void send(long transfer, Message.Body body) {
    endpoint.send(new Message(selfId, address.id(), transfer, body).encode());
    lastSentNanos = System.nanoTime();
  }

  /** Called for each message from the peer, and for each get that ends. */
  void recordProgress() {
    lastProgressNanos = System.nanoTime();
  }

  /** The peer does not see gets, so it has to be told now and then that they are getting on. */
  void renewLeases() {
    if (System.nanoTime() - lastSentNanos > RENEWAL_NANOS) {
      send(0, new Message.Renewal());
    }
  }

  /** Returns how long the peer has been silent, counting from that time at the earliest. */
  long silentNanos(long sinceNanos, long nowNanos) {
    return Math.min(nowNanos - sinceNanos, nowNanos - lastProgressNanos);
  }

  /** Admits a request if under the limit. Then {@link #respond} or {@link #refuse} must follow. */
  boolean admitRequest(long transfer) {
    return unanswered.size() + leases.size() < MAX_OPEN_REQUESTS && unanswered.add(transfer);
  }

  /** Sends the response and opens a lease. {@code release} runs exactly once, when that ends. */
  void respond(
      long transfer, Message.MetadataResponse response, Runnable release, long leaseNanos) {
    unanswered.remove(transfer);
    Lease lease = new Lease(release, System.nanoTime(), leaseNanos);
    if (failed || leases.putIfAbsent(transfer, lease) != null) {
      release.run();
    } else {
      send(transfer, response);
    }
  }

  void refuse(long transfer, String reason) {
    unanswered.remove(transfer);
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
        .filter(
            entry -> silentNanos(entry.getValue().startNanos, nowNanos) > entry.getValue().nanos)
        .map(Map.Entry::getKey)
        .toList()
        .forEach(this::release);
    if (nowNanos - lastInquiryNanos > RENEWAL_NANOS) {
      lastInquiryNanos = nowNanos;
      inquire(nowNanos);
    }
    return !leases.isEmpty() || !client.isIdle();
  }

  /**
   * Asks about what only the progress of other transfers keeps from expiring. The peer may have
   * forgotten it, since UCX does not always report that the other end has dropped its connection.
   */
  private void inquire(long nowNanos) {
    client.awaitingPastTimeout(nowNanos).forEach(transfer -> sendInquiry(transfer, true));
    Map.copyOf(leases)
        .forEach(
            (transfer, lease) -> {
              if (nowNanos - lease.startNanos > lease.nanos) {
                sendInquiry(transfer, false);
              }
            });
  }

  /** An inquiry is no progress, so it does not take the place of a renewal. */
  private void sendInquiry(long transfer, boolean asClient) {
    endpoint.send(
        new Message(selfId, address.id(), transfer, new Message.Inquiry(asClient)).encode());
  }

  void onInquiry(long transfer, Message.Inquiry inquiry) {
    if (inquiry.byClient() && !unanswered.contains(transfer) && !leases.containsKey(transfer)) {
      send(transfer, new Message.Released(false));
    } else if (!inquiry.byClient() && !client.isActive(transfer)) {
      send(transfer, new Message.Release(false));
    }
  }

  boolean hasFailed() {
    return failed;
  }

  void fail(String reason) {
    if (!failed) {
      failed = true;
      endpoints.forEach(UcxEndpoint::close);
      client.fail(reason);
      List.copyOf(leases.keySet()).forEach(this::release);
    }
  }
}
