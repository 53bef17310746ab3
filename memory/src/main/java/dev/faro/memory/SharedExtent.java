package dev.faro.memory;

/** An extent that is given back when its last holder lets go. It is born with one. */
public final class SharedExtent {
  private final Extent extent;
  private final RefCount holders = new RefCount();

  public SharedExtent(Extent extent) {
    this.extent = extent;
  }

  public Extent extent() {
    return extent;
  }

  public void retain() {
    holders.retain();
  }

  public void release() {
    if (holders.release()) {
      extent.close();
    }
  }
}
