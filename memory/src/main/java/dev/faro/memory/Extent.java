package dev.faro.memory;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;

/** A range of one slab, allocated from a pool. Its single owner closes it to free it. */
public final class Extent implements AutoCloseable {
  private final Pool pool;
  private final Slab slab;
  private final long address;
  private final AtomicBoolean closed = new AtomicBoolean();
  private long length;

  Extent(Pool pool, Slab slab, long address, long length) {
    this.pool = pool;
    this.slab = slab;
    this.address = address;
    this.length = length;
  }

  public Slab slab() {
    return slab;
  }

  public MemoryKind kind() {
    return slab.kind();
  }

  public long address() {
    return address;
  }

  /** Returns the requested length, rounded up to {@link Pool#ALIGNMENT_BYTES}. */
  public long length() {
    return length;
  }

  public void write(long hostAddress, long offset, long bytes) throws MemoryException {
    check(offset, bytes);
    slab.backend().write(hostAddress, address + offset, bytes);
  }

  /** Copies to host memory or, from a GPU's extent, to any memory. */
  public void read(long offset, long hostAddress, long bytes) throws MemoryException {
    check(offset, bytes);
    slab.backend().read(address + offset, hostAddress, bytes);
  }

  /** Shrinks the extent to a positive length, and returns the rest to the pool. */
  public void trim(long bytes) {
    check(0, bytes);
    long kept = Pool.align(bytes);
    if (kept < length) {
      pool.release(slab, address + kept, length - kept);
      length = kept;
    }
  }

  private void check(long offset, long bytes) {
    if (closed.get()) {
      throw new IllegalStateException("The extent is closed");
    }
    Objects.checkFromIndexSize(offset, bytes, length);
  }

  /** Returns the memory to the pool. Later calls do nothing. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      pool.release(slab, address, length);
    }
  }
}
