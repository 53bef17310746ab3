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
 * Shares out a bounded, registered pool, first come first served, without blocking. Any thread may
 * call. The queue always moves: an area comes back when its gets end, whatever the reader does
 * next. A peer that holds half the pool waits for its own areas, so one that has stalled does not
 * hold up the others.
 */
final class BounceBufferPool {
  private final Pool pool;
  private final Queue<Waiter> waiters = new ArrayDeque<>();
  private final Map<Long, Long> heldBytes = new HashMap<>();

  private record Waiter(long peer, int bytes, Consumer<@Nullable Extent> then) {}

  BounceBufferPool(Pool pool) {
    this.pool = pool;
  }

  /** {@code then} gets an area to give back, or null if there will never be one. */
  void whenRoom(long peer, int bytes, Consumer<@Nullable Extent> then) {
    synchronized (this) {
      waiters.add(new Waiter(peer, bytes, then));
    }
    serveWaiters();
  }

  /** Whether an area would probably come without a wait. */
  synchronized boolean hasRoom(long peer, int bytes) {
    return waiters.isEmpty()
        && isWithinShare(peer, bytes)
        && pool.usedBytes() + bytes <= pool.capBytes();
  }

  void giveBack(long peer, Extent area) {
    synchronized (this) {
      heldBytes.computeIfPresent(
          peer, (same, held) -> held == area.length() ? null : held - area.length());
      area.close();
    }
    serveWaiters();
  }

  private void serveWaiters() {
    while (true) {
      Waiter first;
      Extent area;
      synchronized (this) {
        first =
            waiters.stream()
                .filter(waiter -> isWithinShare(waiter.peer, waiter.bytes))
                .findFirst()
                .orElse(null);
        if (first == null) {
          return;
        }
        area = pool.tryAllocate(first.bytes);
        if (area != null) {
          heldBytes.merge(first.peer, area.length(), Long::sum);
        } else if (!heldBytes.isEmpty()) {
          return;
        }
        waiters.remove(first);
      }
      first.then.accept(area);
    }
  }

  private boolean isWithinShare(long peer, int bytes) {
    Long held = heldBytes.get(peer);
    return held == null || held + bytes <= pool.capBytes() / 2;
  }
}
