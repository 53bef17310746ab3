package dev.faro.memory;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * A thread-safe reference count that starts at one. Any retain or release after the last release
 * throws, to catch a use after free or a double free.
 */
public final class RefCount {
  private final AtomicInteger count = new AtomicInteger(1);

  /** Adds a reference. The caller must ensure that another reference stays held meanwhile. */
  public void retain() {
    if (count.getAndIncrement() <= 0) {
      throw new IllegalStateException("The memory has been freed");
    }
  }

  public boolean isShared() {
    return count.get() > 1;
  }

  /** Drops a reference. Returns true if it was the last, so the caller must free the memory. */
  public boolean release() {
    int left = count.decrementAndGet();
    if (left < 0) {
      throw new IllegalStateException("The memory has been freed");
    }
    return left == 0;
  }
}
