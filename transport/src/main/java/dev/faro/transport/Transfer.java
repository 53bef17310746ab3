package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One order and the gets that follow from it. Only the worker's thread may touch its state. */
final class Transfer {
  final TransferRequest order;
  final long deadlineNanos;

  /** Completes only when UCX no longer writes to the targets. */
  final CompletableFuture<TransferResult> result = new CompletableFuture<>();

  /** For each kind of the owner's memory that may be offered. */
  final Map<MemoryKind, Route> routes = new EnumMap<>(MemoryKind.class);

  /** Whether it is out on its one route's probe, and has yet to make its own request. */
  boolean probing;

  int getsOut;

  /** What the gets bring, from the offer on. */
  @Nullable TransferResult pulled;

  Transfer(TransferRequest order) {
    this.order = order;
    this.deadlineNanos = System.nanoTime() + order.timeout().toNanos();
  }
}
