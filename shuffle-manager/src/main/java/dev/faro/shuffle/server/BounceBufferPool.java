package dev.faro.shuffle.server;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Hands out registered host buffers from a bounded pool, in order of request and without blocking.
 * Thread-safe.
 *
 * <p>A waiter is always served in the end, because a buffer comes back when its gets end, whatever
 * the reducer does next. One peer may hold at most half the pool, so that a stalled peer does not
 * hold up the others.
 */
final class BounceBufferPool {
  private final Pool pool;
  private final Queue<Waiter> waiters = new ArrayDeque<>();
  private final Map<Long, Long> bytesByPeer = new HashMap<>();

  private record Waiter(long peer, int bytes, Consumer<@Nullable Extent> callback) {}

  BounceBufferPool(Pool pool) {
    this.pool = pool;
  }

  /** Calls back, now or later, with a buffer to release, or with null if there can be none. */
  void acquire(long peer, int bytes, Consumer<@Nullable Extent> callback) {
    synchronized (this) {
      waiters.add(new Waiter(peer, bytes, callback));
    }
    serveWaiters();
  }

  /** Whether a buffer would probably come without a wait. */
  synchronized boolean hasRoom(long peer, int bytes) {
    return waiters.isEmpty()
        && isWithinShare(peer, bytes)
        && pool.usedBytes() + bytes <= pool.capBytes();
  }

  /** Shrinks a buffer that the peer holds, so that the rest can serve other requests. */
  void trim(long peer, Extent buffer, int bytes) {
    synchronized (this) {
      long before = buffer.length();
      buffer.trim(bytes);
      bytesByPeer.merge(peer, buffer.length() - before, Long::sum);
    }
    serveWaiters();
  }

  void release(long peer, Extent buffer) {
    synchronized (this) {
      bytesByPeer.computeIfPresent(
          peer, (same, held) -> held == buffer.length() ? null : held - buffer.length());
      buffer.close();
    }
    serveWaiters();
  }

  private void serveWaiters() {
    while (true) {
      Waiter first;
      Extent buffer;
      synchronized (this) {
        first =
            waiters.stream()
                .filter(waiter -> isWithinShare(waiter.peer, waiter.bytes))
                .findFirst()
                .orElse(null);
        if (first == null) {
          return;
        }
        buffer = pool.tryAllocate(first.bytes);
        if (buffer != null) {
          bytesByPeer.merge(first.peer, buffer.length(), Long::sum);
        } else if (!bytesByPeer.isEmpty()) {
          return;
        }
        waiters.remove(first);
      }
      first.callback.accept(buffer);
    }
  }

  private boolean isWithinShare(long peer, int bytes) {
    Long held = bytesByPeer.get(peer);
    return held == null || held + bytes <= pool.capBytes() / 2;
  }
}
