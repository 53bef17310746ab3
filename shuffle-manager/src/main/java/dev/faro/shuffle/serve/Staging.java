package dev.faro.shuffle.serve;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Shares out a bounded, registered pool, first come first served, without blocking. Any thread may
 * call. The queue always moves: an area comes back when its gets end, whatever the reader does
 * next.
 */
final class Staging {
  private final Pool pool;
  private final Queue<Waiter> waiters = new ArrayDeque<>();

  private record Waiter(int bytes, Consumer<@Nullable Extent> then) {}

  Staging(Pool pool) {
    this.pool = pool;
  }

  /** {@code then} gets an area to give back, or null if there will never be one. */
  void whenRoom(int bytes, Consumer<@Nullable Extent> then) {
    synchronized (this) {
      waiters.add(new Waiter(bytes, then));
    }
    serveWaiters();
  }

  void giveBack(Extent area) {
    area.close();
    serveWaiters();
  }

  private void serveWaiters() {
    while (true) {
      Waiter first;
      Extent area;
      synchronized (this) {
        first = waiters.peek();
        if (first == null) {
          return;
        }
        boolean willGetSomeBack = pool.usedBytes() > 0;
        area = pool.tryAllocate(first.bytes);
        if (area == null && willGetSomeBack) {
          return;
        }
        waiters.remove();
      }
      first.then.accept(area);
    }
  }
}
