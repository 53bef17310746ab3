package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Extent;
import dev.faro.memory.RefCount;
import dev.faro.memory.Slab;
import dev.faro.shuffle.compat.SparkShims;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The reference-counted GPU memory behind a device block and its slices. It starts with one
 * reference, and closing releases one. Thread-safe.
 */
public final class DeviceBuffer implements AutoCloseable {
  /** The stored buffer that a map can publish with no copy, if the memory is one. */
  final @Nullable StoredBuffer adoptable;

  private final long address;
  private final boolean isFaros;
  private final @Nullable AutoCloseable owner;
  private final @Nullable Slab slab;
  private final RefCount references = new RefCount();
  private final AtomicBoolean freed = new AtomicBoolean();

  private DeviceBuffer(
      long address,
      boolean isFaros,
      @Nullable AutoCloseable owner,
      @Nullable Slab slab,
      @Nullable StoredBuffer adoptable) {
    this.address = address;
    this.isFaros = isFaros;
    this.owner = owner;
    this.slab = slab;
    this.adoptable = adoptable;
  }

  /** Wraps memory that the application allocated. */
  public static DeviceBuffer ofCaller(long address, @Nullable AutoCloseable owner) {
    return new DeviceBuffer(address, false, owner, null, null);
  }

  /** Wraps memory that Faro allocated or leased. */
  public static DeviceBuffer ofFaro(long address, AutoCloseable owner, @Nullable Slab slab) {
    return new DeviceBuffer(address, true, owner, slab, null);
  }

  /** Takes over a buffer in GPU memory. */
  static DeviceBuffer ofStore(StoredBuffer buffer, boolean adoptable) {
    Extent extent = requireNonNull(buffer.extent());
    return new DeviceBuffer(
        extent.address(), true, buffer::release, extent.slab(), adoptable ? buffer : null);
  }

  public long address() {
    return address;
  }

  public boolean isFaros() {
    return isFaros;
  }

  /** Returns what is closed to free the memory. */
  public @Nullable AutoCloseable owner() {
    return owner;
  }

  /** Returns the slab that it lies in, or null if it is outside Faro's pools. */
  public @Nullable Slab slab() {
    return slab;
  }

  public void retain() {
    references.retain();
  }

  @Override
  public void close() {
    if (references.release()) {
      free();
    }
  }

  public boolean isFreed() {
    return freed.get();
  }

  /** Frees the memory now, whatever its reference count. Later calls do nothing. */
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
