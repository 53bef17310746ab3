package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.transport.ucx.Link;
import dev.faro.transport.ucx.ProbeResult;
import java.io.IOException;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs this worker's transfers from one peer. Only the worker's thread may call it.
 *
 * <ul>
 *   <li>No get is made before the peer has answered under its own id. UCX does not check an
 *       emulated get, so a stale address could crash the process that has the peer's port now.
 *   <li>A route's first use is a get of the peer's probe page, to see which transport it takes.
 *       Other transfers wait for that. A GPU route whose probe fails or is emulated is not used.
 *   <li>A transfer with gets in flight fails only once they have all ended.
 * </ul>
 */
final class TransferClient {
  /** Ids are global, so that a late response cannot match a transfer on a newer connection. */
  private static final AtomicLong IDS = new AtomicLong();

  /** Only the end of a get shows progress, so on a network that may be slow, gets are short. */
  private static final long MAX_TCP_GET_BYTES = 256 << 10;

  private final Peer peer;
  private final Capabilities self;
  private final byte[] selfAddress;
  private final ProbePages pages;
  private final ProbeHistory history;
  private final Map<Long, Transfer> active = new HashMap<>();
  private final Queue<Transfer> waiting = new ArrayDeque<>();
  private final Map<Route, ProbeResult> links = new HashMap<>();
  private boolean probing;

  /**
   * The quickest response or get. A response alone includes the time that the peer took over it.
   */
  private long roundTripNanos = Long.MAX_VALUE;

  private @Nullable String failure;

  TransferClient(Peer peer, PeerAddress self, ProbePages pages, ProbeHistory history) {
    this.peer = peer;
    this.self = self.capabilities;
    this.selfAddress = self.toBytes();
    this.pages = pages;
    this.history = history;
  }

  void start(Transfer transfer) {
    if (failure != null) {
      transfer.result.completeExceptionally(new IOException(failure));
    } else if (probing) {
      waiting.add(transfer);
    } else {
      chooseRoutes(transfer);
      if (transfer.probeOnly && !transfer.probing) {
        return;
      }
      probing = transfer.probing;
      long id = IDS.incrementAndGet();
      active.put(id, transfer);
      transfer.sentNanos = System.nanoTime();
      byte[] request = probing ? new byte[0] : transfer.request.request();
      boolean overRdma = linkOf(Route.HOST) == Link.RDMA;
      peer.send(
          id,
          new Message.MetadataRequest(
              probing, overRdma, transfer.routes.keySet(), selfAddress, request));
    }
  }

  /** Gives the transfer its confirmed routes, or else makes it probe the first untried route. */
  private void chooseRoutes(Transfer transfer) {
    transfer.routes.clear();
    transfer.pendingResult = null;
    Set<MemoryKind> destinations = transfer.request.destinations();
    for (MemoryKind source : MemoryKind.values()) {
      Route route = Route.choose(source, peer.address.capabilities, self, destinations);
      if (route == null || history.rulesOut(peer.address, route)) {
        continue;
      }
      ProbeResult link = links.get(route);
      if (link == null) {
        transfer.routes.clear();
        transfer.routes.put(source, route);
        transfer.probing = true;
        return;
      }
      if (pages.confirms(route, link)) {
        transfer.routes.put(source, route);
      }
    }
  }

  private Link linkOf(Route route) {
    return links.getOrDefault(route, ProbeResult.NOTHING).link();
  }

  void onResponse(long id, Message.MetadataResponse response) {
    Transfer transfer = active.get(id);
    if (transfer == null) {
      peer.send(id, new Message.Release(false));
      return;
    }
    List<Scatter.Step> steps;
    try {
      if (transfer.pendingResult != null) {
        throw new ProtocolException("the peer answered twice");
      }
      var targets = transfer.probing ? pages.asTargets(transfer.request) : transfer.request;
      boolean mayBeSlow =
          linkOf(Route.HOST) == Link.TCP && !self.sharesHostWith(peer.address.capabilities);
      steps =
          Scatter.plan(
              response, targets, transfer.routes, mayBeSlow ? MAX_TCP_GET_BYTES : Long.MAX_VALUE);
      for (Message.RemoteSlab slab : response.slabs()) {
        peer.endpoint.unpackKey(slab.id(), slab.remoteKey());
      }
    } catch (IOException e) {
      onError(transfer, String.valueOf(e.getMessage()));
      if (failure == null && transfer.pendingGets == 0) {
        finish(id, transfer);
      }
      return;
    }
    List<TransferResult.Get> gets = new ArrayList<>(steps.size());
    long now = System.nanoTime();
    roundTripNanos = Math.min(roundTripNanos, now - transfer.sentNanos);
    transfer.pendingResult = new TransferResult(response.reply(), gets, now, now);
    transfer.pendingGets = steps.size();
    for (Scatter.Step step : steps) {
      Target target = step.target();
      Link link = linkOf(step.route());
      boolean onDevice = step.route().destination() != MemoryKind.HOST;
      gets.add(new TransferResult.Get(step.offset(), (int) target.length(), onDevice, link));
      peer.endpoint.get(
          step.slab().id(),
          step.remoteAddress(),
          target,
          transfer.probing ? seen -> links.put(step.route(), seen) : null,
          error -> onGet(id, transfer, error));
    }
    if (steps.isEmpty()) {
      finish(id, transfer);
    }
  }

  private void onGet(long id, Transfer transfer, @Nullable String error) {
    if (error != null) {
      onError(transfer, "a get failed: " + error);
    }
    peer.recordProgress();
    TransferResult pending = Objects.requireNonNull(transfer.pendingResult);
    long now = System.nanoTime();
    roundTripNanos = Math.min(roundTripNanos, now - pending.startNanos());
    if (--transfer.pendingGets == 0) {
      // Early measurements of the round trip are too long, and would hide the whole transfer.
      long latency = Math.min(roundTripNanos, (now - pending.startNanos()) / 2);
      transfer.pendingResult = pending.between(pending.startNanos() + latency, now);
      finish(id, transfer);
    } else if (failure == null) {
      peer.renewLeases();
    }
  }

  /** A failed GPU probe only disables its route: containers may not see each other's GPU. */
  private void onError(Transfer transfer, String reason) {
    if (transfer.probing && !transfer.routes.containsValue(Route.HOST)) {
      transfer.routes.values().forEach(route -> links.put(route, ProbeResult.NOTHING));
    } else {
      peer.fail(reason);
    }
  }

  private void finish(long id, Transfer transfer) {
    if (failure != null) {
      transfer.result.completeExceptionally(new IOException(failure));
    } else if (transfer.probing) {
      active.remove(id);
      for (Route route : transfer.routes.values()) {
        ProbeResult seen = links.computeIfAbsent(route, unseen -> ProbeResult.NOTHING);
        history.recordResult(peer.address, route, pages.confirms(route, seen));
      }
      transfer.probing = false;
      probing = false;
      List<Transfer> ready = Stream.concat(Stream.of(transfer), waiting.stream()).toList();
      waiting.clear();
      ready.forEach(this::start);
    } else {
      boolean confirm =
          transfer.request.confirmed()
              && !Objects.requireNonNull(transfer.pendingResult).gets().isEmpty();
      peer.send(id, new Message.Release(confirm));
      if (!confirm) {
        onReleased(id, true);
      }
    }
  }

  void onReleased(long id, boolean wasLive) {
    Transfer transfer = active.get(id);
    if (transfer != null && transfer.pendingResult == null) {
      onRefusal(id, "it has lost the request");
    } else if (transfer != null && transfer.pendingGets == 0) {
      active.remove(id);
      if (wasLive) {
        transfer.result.complete(transfer.pendingResult);
      } else {
        transfer.result.completeExceptionally(new IOException("the lease expired during the gets"));
      }
    }
  }

  void onRefusal(long id, String reason) {
    Transfer transfer = active.get(id);
    if (transfer != null && (transfer.probing || transfer.pendingGets > 0)) {
      peer.fail("the peer refused: " + reason);
    } else if (transfer != null) {
      active.remove(id);
      transfer.result.completeExceptionally(new IOException("the peer refused: " + reason));
    }
  }

  boolean isIdle() {
    return active.isEmpty();
  }

  boolean isActive(long id) {
    return active.containsKey(id);
  }

  /** Returns the transfers that are older than their timeout and wait for a message. */
  List<Long> awaitingPastTimeout(long nowNanos) {
    return active.entrySet().stream()
        .filter(entry -> entry.getValue().pendingGets == 0)
        .filter(entry -> nowNanos - entry.getValue().sentNanos > timeoutNanos(entry.getValue()))
        .map(Map.Entry::getKey)
        .toList();
  }

  boolean isOverdue(long nowNanos) {
    return Stream.concat(active.values().stream(), waiting.stream())
        .anyMatch(
            transfer -> peer.silentNanos(transfer.createdNanos, nowNanos) > timeoutNanos(transfer));
  }

  /** A fabric that drops RoCE reports no error, so a probe that may take it is given less time. */
  private long timeoutNanos(Transfer transfer) {
    Capabilities other = peer.address.capabilities;
    boolean isCudaIpc = self.sharesHostWith(other) && !transfer.routes.containsValue(Route.HOST);
    boolean mayBeDropped = transfer.probing && self.sharesRdmaWith(other) && !isCudaIpc;
    return transfer.request.timeout().toNanos() / (mayBeDropped ? 4 : 1);
  }

  void fail(String reason) {
    failure = reason;
    for (Transfer transfer : active.values()) {
      if (transfer.probing) {
        boolean answered = transfer.pendingResult != null;
        transfer
            .routes
            .values()
            .forEach(
                route -> history.recordBreak(peer.address, route, answered, System.nanoTime()));
      }
    }
    List<Transfer> idle =
        Stream.concat(active.values().stream(), waiting.stream())
            .filter(transfer -> transfer.pendingGets == 0)
            .toList();
    active.clear();
    waiting.clear();
    idle.forEach(transfer -> transfer.result.completeExceptionally(new IOException(reason)));
  }
}
