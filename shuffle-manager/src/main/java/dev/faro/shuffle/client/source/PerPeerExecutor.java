package dev.faro.shuffle.client.source;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * Runs calls that may wait for a peer, one at a time for each peer, so that a silent one holds up
 * only its own. Thread-safe.
 */
final class PerPeerExecutor {
  private final Executor threads;
  private final Map<String, CompletableFuture<?>> lastCalls = new ConcurrentHashMap<>();

  /** {@code threads} must provide a thread for each peer. */
  PerPeerExecutor(Executor threads) {
    this.threads = threads;
  }

  void run(String peer, Runnable call) {
    CompletableFuture<?> queued =
        lastCalls.compute(
            peer,
            (same, last) ->
                (last == null ? CompletableFuture.completedFuture(null) : last)
                    .whenCompleteAsync((result, error) -> call.run(), threads));
    var unused = queued.whenComplete((result, error) -> lastCalls.remove(peer, queued));
  }
}
