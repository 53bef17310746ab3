package dev.faro.shuffle.device;

import dev.faro.memory.Extent;
import dev.faro.memory.RefCount;
import dev.faro.memory.SharedExtent;
import dev.faro.memory.Slab;
import dev.faro.shuffle.compat.SparkShims;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The memory behind a block and its slices. It is born with one holder. Any thread may call. */
final class DeviceBuffer {
  final boolean isFaros;
  final @Nullable AutoCloseable owner;

  /** The slab that it is part of, if any. */
  final @Nullable Slab slab;

  /** If not null, the store can keep it as it is. */
  final @Nullable SharedExtent storable;

  private final RefCount holders = new RefCount();
  private final AtomicBoolean freed = new AtomicBoolean();

  private DeviceBuffer(
      boolean isFaros,
      @Nullable AutoCloseable owner,
      @Nullable Slab slab,
      @Nullable SharedExtent storable) {
    this.isFaros = isFaros;
    this.owner = owner;
    this.slab = slab;
    this.storable = storable;
  }

  static DeviceBuffer ofCaller(@Nullable AutoCloseable owner) {
    return new DeviceBuffer(false, owner, null, null);
  }

  static DeviceBuffer ofFaro(AutoCloseable owner, @Nullable Slab slab) {
    return new DeviceBuffer(true, owner, slab, null);
  }

  static DeviceBuffer ofStore(Extent extent) {
    SharedExtent shared = new SharedExtent(extent);
    return new DeviceBuffer(true, shared::release, extent.slab(), shared);
  }

  void retain() {
    holders.retain();
  }

  void release() {
    if (holders.release()) {
      free();
    }
  }

  boolean isFreed() {
    return freed.get();
  }

  /** Whoever still holds it. */
  void free() {
    if (freed.compareAndSet(false, true) && owner != null) {
      try {
        owner.close();
      } catch (Exception e) {
        throw SparkShims.rethrow(e);
      }
    }
  }
}
