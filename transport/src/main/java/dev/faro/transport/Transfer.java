package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The state of one request and its gets. Only the worker's thread may access it. */
final class Transfer {
  final TransferRequest request;
  final boolean probeOnly;
  final long createdNanos = System.nanoTime();

  /** Completes only when UCX no longer writes to the targets. */
  final CompletableFuture<TransferResult> result = new CompletableFuture<>();

  /** The route for each kind of memory that the server may serve from. */
  final Map<MemoryKind, Route> routes = new EnumMap<>(MemoryKind.class);

  /** Whether it is probing a route, and has not yet sent its own request. */
  boolean probing;

  long sentNanos;
  int pendingGets;

  /** Set when the response arrives, and delivered when all gets have ended. */
  @Nullable TransferResult pendingResult;

  Transfer(TransferRequest request) {
    this(request, false);
  }

  private Transfer(TransferRequest request, boolean probeOnly) {
    this.request = request;
    this.probeOnly = probeOnly;
  }

  /** Returns a transfer that probes the route between host memory, and whose result is unused. */
  static Transfer probeOnly(ProbePages pages, Duration timeout) {
    return new Transfer(
        new TransferRequest(new byte[0], pages.targets(MemoryKind.HOST), List.of(), false, timeout),
        true);
  }
}
