package dev.faro.shuffle.store;

import dev.faro.memory.Extent;
import java.util.concurrent.atomic.AtomicInteger;

/** An extent that is given back when its last holder lets go. It is born with one. */
public final class SharedExtent {
  private final Extent extent;
  private final AtomicInteger holders = new AtomicInteger(1);

  public SharedExtent(Extent extent) {
    this.extent = extent;
  }

  public Extent extent() {
    return extent;
  }

  void retain() {
    holders.incrementAndGet();
  }

  public void release() {
    if (holders.decrementAndGet() == 0) {
      extent.close();
    }
  }
}
