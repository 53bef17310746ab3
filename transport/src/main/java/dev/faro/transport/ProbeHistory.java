package dev.faro.transport;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * What probes have shown. It outlasts connections, so that broken hardware costs one probe and not
 * one for each connection. Thread-safe.
 */
final class ProbeHistory {
  private static final System.Logger LOG = System.getLogger(ProbeHistory.class.getName());

  private final Capabilities self;
  private final long retryNanos;
  private final Set<Long> connectedPeers = new HashSet<>();
  private final Map<Long, Long> lastProbeNanos = new HashMap<>();
  private final Set<PeerRoute> failedRoutes = new HashSet<>();
  private volatile boolean networkHasFailed;
  private boolean gpuDirectHasWorked;
  private boolean gpuDirectIsBroken;

  private record PeerRoute(long peerId, Route route) {}

  /** {@code retryTime} is the least time between two background probes of one peer. */
  ProbeHistory(Capabilities self, Duration retryTime) {
    this.self = self;
    this.retryNanos = retryTime.toNanos();
  }

  /**
   * Whether tasks should keep off this peer until a probe has reached it. A fabric that drops RoCE
   * or a firewall would otherwise make them wait for a timeout with every peer in turn.
   */
  boolean isInDoubt(PeerAddress peer) {
    return networkHasFailed && mayUseNetwork(peer) && !hasConnected(peer);
  }

  private boolean mayUseNetwork(PeerAddress peer) {
    // Containers on one host may reach each other through its RDMA card.
    return !self.sharesHostWith(peer.capabilities) || self.sharesRdmaWith(peer.capabilities);
  }

  private synchronized boolean hasConnected(PeerAddress peer) {
    return connectedPeers.contains(peer.id());
  }

  /** Returns true, to one caller, if a background probe of this peer is due. */
  synchronized boolean claimProbe(PeerAddress peer, long nowNanos) {
    Long last = lastProbeNanos.get(peer.id());
    boolean due = last == null || nowNanos - last > retryNanos;
    if (due) {
      lastProbeNanos.put(peer.id(), nowNanos);
    }
    return due;
  }

  /** Records a probe that ended with the connection intact, and whether its route can be used. */
  synchronized void recordResult(PeerAddress peer, Route route, boolean usable) {
    connectedPeers.add(peer.id());
    if (!usable) {
      recordFailedRoute(peer, route);
    } else if (!route.equals(Route.HOST) && !self.sharesHostWith(peer.capabilities)) {
      gpuDirectHasWorked = true;
    }
  }

  /** Records that the connection broke during a probe, and whether the peer had answered. */
  synchronized void recordBreak(PeerAddress peer, Route route, boolean answered, long nowNanos) {
    if (answered && !route.equals(Route.HOST)) {
      // An RDMA error ends the connection. If GPUDirect has never worked, this host lacks it.
      gpuDirectIsBroken |= !gpuDirectHasWorked && !self.sharesHostWith(peer.capabilities);
      recordFailedRoute(peer, route);
    } else if (mayUseNetwork(peer) && !hasConnected(peer)) {
      lastProbeNanos.put(peer.id(), nowNanos);
      networkHasFailed = true;
    }
  }

  private void recordFailedRoute(PeerAddress peer, Route route) {
    if (failedRoutes.isEmpty()) {
      LOG.log(
          Level.WARNING,
          "Faro fetches a peer's GPU memory through the host, because a direct get failed or was"
              + " emulated; on one host let the executors share their IPC and PID namespaces, and"
              + " between hosts check GPUDirect RDMA.");
    }
    failedRoutes.add(new PeerRoute(peer.id(), route));
  }

  /** Whether a route is known not to work with this peer. The route between host memory does. */
  synchronized boolean rulesOut(PeerAddress peer, Route route) {
    return !route.equals(Route.HOST)
        && (failedRoutes.contains(new PeerRoute(peer.id(), route))
            || (gpuDirectIsBroken && !self.sharesHostWith(peer.capabilities)));
  }
}
