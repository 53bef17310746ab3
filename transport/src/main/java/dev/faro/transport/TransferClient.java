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
 * This worker's pulls from one peer. Only the worker's thread may call it.
 *
 * <ul>
 *   <li>No get is made before the peer has answered under its own id. UCX does not check an
 *       emulated get, so a stale address could crash whoever has the peer's port now.
 *   <li>A route's first use is a get of the peer's probe page, to see what it travels over. Other
 *       pulls wait for that. A GPU route whose probe fails or is emulated is not used.
 *   <li>A pull with gets out fails only once they have all ended.
 * </ul>
 */
final class TransferClient {
  /** Shared, so that a late answer on a failed connection cannot match a pull on its successor. */
  private static final AtomicLong IDS = new AtomicLong();

  private final Peer peer;
  private final Capabilities self;
  private final byte[] selfAddress;
  private final ProbePages pages;
  private final Map<Long, Transfer> asked = new HashMap<>();
  private final Queue<Transfer> waiting = new ArrayDeque<>();
  private final Map<Route, ProbeResult> links = new HashMap<>();
  private boolean probing;
  private @Nullable String failure;

  TransferClient(Peer peer, PeerAddress self, ProbePages pages) {
    this.peer = peer;
    this.self = self.abilities;
    this.selfAddress = self.toBytes();
    this.pages = pages;
  }

  void start(Transfer transfer) {
    if (failure != null) {
      transfer.result.completeExceptionally(new IOException(failure));
    } else if (probing) {
      waiting.add(transfer);
    } else {
      chooseRoutes(transfer);
      probing = transfer.probing;
      long id = IDS.incrementAndGet();
      asked.put(id, transfer);
      byte[] request = probing ? new byte[0] : transfer.order.request();
      boolean overRdma = linkOf(Route.HOST) == Link.RDMA;
      peer.send(
          id,
          new Message.MetadataRequest(
              probing, overRdma, transfer.routes.keySet(), selfAddress, request));
    }
  }

  /** Gives the pull its confirmed routes, or else the first that has yet to be probed. */
  private void chooseRoutes(Transfer transfer) {
    transfer.routes.clear();
    transfer.pulled = null;
    Set<MemoryKind> landings = transfer.order.landings();
    for (MemoryKind source : MemoryKind.values()) {
      Route route = Route.choose(source, peer.address.abilities, self, landings);
      if (route == null) {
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

  void onOffer(long id, Message.MetadataResponse offer) {
    Transfer transfer = asked.get(id);
    if (transfer == null) {
      peer.send(id, new Message.Release(false));
      return;
    }
    List<Scatter.Step> steps;
    try {
      if (transfer.pulled != null) {
        throw new ProtocolException("it answered twice");
      }
      var request = transfer.probing ? pages.asTargets(transfer.order) : transfer.order;
      steps = Scatter.plan(offer, request, transfer.routes);
      for (Message.RemoteSlab slab : offer.slabs()) {
        peer.endpoint.learnKey(slab.id(), slab.remoteKey());
      }
    } catch (IOException e) {
      onError(transfer, String.valueOf(e.getMessage()));
      if (failure == null && transfer.getsOut == 0) {
        finish(id, transfer);
      }
      return;
    }
    List<TransferResult.Get> gets = new ArrayList<>(steps.size());
    transfer.pulled = new TransferResult(offer.reply(), gets);
    transfer.getsOut = steps.size();
    for (Scatter.Step step : steps) {
      Target target = step.target();
      Link link = linkOf(step.route());
      boolean onDevice = step.route().landing() != MemoryKind.HOST;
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
    if (--transfer.getsOut == 0) {
      finish(id, transfer);
    }
  }

  /** Containers on one host may not see each other's GPU, and can still exchange staged bytes. */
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
      asked.remove(id);
      transfer.routes.values().forEach(route -> links.putIfAbsent(route, ProbeResult.NOTHING));
      transfer.probing = false;
      probing = false;
      List<Transfer> ready = Stream.concat(Stream.of(transfer), waiting.stream()).toList();
      waiting.clear();
      ready.forEach(this::start);
    } else {
      boolean confirm =
          transfer.order.confirmed() && !Objects.requireNonNull(transfer.pulled).gets().isEmpty();
      peer.send(id, new Message.Release(confirm));
      if (!confirm) {
        onReleased(id, true);
      }
    }
  }

  void onReleased(long id, boolean wasLive) {
    Transfer transfer = asked.get(id);
    if (transfer != null && transfer.pulled != null && transfer.getsOut == 0) {
      asked.remove(id);
      if (wasLive) {
        transfer.result.complete(transfer.pulled);
      } else {
        transfer.result.completeExceptionally(new IOException("its lease ran out during the gets"));
      }
    }
  }

  void onRefusal(long id, String reason) {
    Transfer transfer = asked.get(id);
    if (transfer != null && (transfer.probing || transfer.getsOut > 0)) {
      peer.fail("it refused: " + reason);
    } else if (transfer != null) {
      asked.remove(id);
      transfer.result.completeExceptionally(new IOException("it refused: " + reason));
    }
  }

  boolean isIdle() {
    return asked.isEmpty();
  }

  boolean isOverdue(long nowNanos) {
    return Stream.concat(asked.values().stream(), waiting.stream())
        .anyMatch(transfer -> nowNanos - transfer.deadlineNanos > 0);
  }

  void fail(String reason) {
    failure = reason;
    List<Transfer> idle =
        Stream.concat(asked.values().stream(), waiting.stream())
            .filter(transfer -> transfer.getsOut == 0)
            .toList();
    asked.clear();
    waiting.clear();
    idle.forEach(transfer -> transfer.result.completeExceptionally(new IOException(reason)));
  }
}
