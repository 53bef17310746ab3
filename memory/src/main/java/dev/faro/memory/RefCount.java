package dev.faro.memory;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts who holds some memory, starting with its maker. A step after the last release throws,
 * where it would have used or freed that memory again. Any thread may call.
 */
public final class RefCount {
  private final AtomicInteger count = new AtomicInteger(1);

  /** Only for a caller that knows of a holder who cannot let go meanwhile. */
  public void retain() {
    if (count.getAndIncrement() <= 0) {
      throw new IllegalStateException("The memory has been freed");
    }
  }

  public boolean isShared() {
    return count.get() > 1;
  }

  /** Returns whether that was the last, so that the caller must free the memory. */
  public boolean release() {
    int left = count.decrementAndGet();
    if (left < 0) {
      throw new IllegalStateException("The memory has been freed");
    }
    return left == 0;
  }
}
