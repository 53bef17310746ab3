package dev.faro.memory;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Allocates extents of one kind of memory, and grows by slabs up to a cap. Thread-safe.
 *
 * <ul>
 *   <li>A slab is registered once, before any extent is allocated from it.
 *   <li>No slab is freed before the pool <em>and</em> all its extents are closed, so neither a
 *       peer's late get nor a task that outlives a shutdown touches unmapped memory.
 *   <li>Memory past the cap is the exception to both. It is never registered or reused, and is
 *       freed when its one extent is closed.
 *   <li>Creating a slab is slow, so it blocks only the threads that also need a new slab. UCX's
 *       thread frees extents of any pool, and grows only the small one for staging.
 *   <li>No call waits for free memory. After a slab fails to allocate, growth pauses for 10 s.
 * </ul>
 */
public final class Pool implements AutoCloseable {
  public static final int ALIGNMENT_BYTES = 64;
  private static final long RETRY_NANOS = 10_000_000_000L;

  private final MemoryBackend backend;
  private final SlabRegistrar registrar;
  private final Consumer<MemoryException> onFailure;
  private final long capBytes;
  private final long slabBytes;

  private final List<Slab> slabs = new ArrayList<>();
  private final FreeList free = new FreeList();

  /** The bytes still in use of each allocation past the cap. */
  private final Map<Slab, Long> pastCap = new HashMap<>();

  /** Held while a slab is created. Acquire it before the pool's own lock. */
  private final Object growthLock = new Object();

  private long reservedBytes;
  private long usedBytes;
  private long nextGrowthNanos = System.nanoTime();
  private volatile boolean closed;

  /** {@code onFailure} is called for each slab that could not be allocated or registered. */
  public Pool(
      MemoryBackend backend,
      long capBytes,
      long slabBytes,
      SlabRegistrar registrar,
      Consumer<MemoryException> onFailure) {
    this.backend = backend;
    this.capBytes = capBytes & -ALIGNMENT_BYTES;
    this.slabBytes = align(slabBytes);
    this.registrar = registrar;
    this.onFailure = onFailure;
  }

  public static long align(long bytes) {
    if (bytes <= 0) {
      throw new IllegalArgumentException("An extent cannot have " + bytes + " bytes");
    }
    return Math.addExact(bytes, ALIGNMENT_BYTES - 1) & -ALIGNMENT_BYTES;
  }

  public MemoryKind kind() {
    return backend.kind();
  }

  public long capBytes() {
    return capBytes;
  }

  /** Returns whether an extent of this size would fit if all other extents were closed. */
  public synchronized boolean couldHold(long bytes) {
    return slabs.stream().anyMatch(slab -> slab.length() >= bytes)
        || (capBytes - reservedBytes >= bytes && System.nanoTime() - nextGrowthNanos >= 0);
  }

  /** Returns the bytes in open extents, including those past the cap. */
  public synchronized long usedBytes() {
    return usedBytes;
  }

  /** Returns an extent that the caller must close, or null if there is no room. */
  public @Nullable Extent tryAllocate(long bytes) {
    return tryAllocate(bytes, bytes);
  }

  /** Like {@link #tryAllocate(long)}, but accepts the largest gap of at least the minimum. */
  public @Nullable Extent tryAllocate(long minimumBytes, long wantedBytes) {
    long minimum = align(minimumBytes);
    long wanted = Math.max(minimum, align(wantedBytes));
    Extent extent = allocateFromSlabs(wanted, wanted);
    if (extent != null) {
      return extent;
    }
    synchronized (growthLock) {
      long growth;
      synchronized (this) {
        // Another thread may have added a slab or freed an extent while this one waited.
        extent = allocateFromSlabs(wanted, wanted);
        if (extent != null) {
          return extent;
        }
        growth = growthFor(wanted);
      }
      try {
        if (growth >= minimum) {
          return addSlabAndAllocate(newSlab(growth), minimum, wanted);
        }
      } catch (MemoryException e) {
        pauseGrowth();
        onFailure.accept(e);
      }
    }
    return allocateFromSlabs(minimum, wanted);
  }

  /** Returns the size of the next slab, or zero if the pool may not grow. */
  private synchronized long growthFor(long wanted) {
    return closed || System.nanoTime() - nextGrowthNanos < 0
        ? 0
        : Math.min(Math.max(slabBytes, wanted), capBytes - reservedBytes);
  }

  private synchronized void pauseGrowth() {
    nextGrowthNanos = System.nanoTime() + RETRY_NANOS;
  }

  /**
   * Allocates an extent, past the cap if necessary. Use it for a small buffer that a task needs to
   * make progress, where waiting for another task could deadlock. Such memory may be the target of
   * a get, but must not be served to a peer, because closing the extent unmaps it.
   */
  public Extent allocatePastCap(long bytes) throws MemoryException {
    Extent extent = tryAllocate(bytes);
    if (extent != null) {
      return extent;
    }
    if (closed) {
      throw new MemoryException("Faro has been stopped");
    }
    long length = align(bytes);
    Slab slab = new Slab(backend, backend.allocate(length), length);
    synchronized (this) {
      pastCap.put(slab, length);
      usedBytes += length;
    }
    return new Extent(this, slab, slab.address(), length);
  }

  private synchronized @Nullable Extent allocateFromSlabs(long minimum, long wanted) {
    FreeList.Gap gap =
        closed ? null : free.allocate(Math.max(minimum, Math.min(wanted, free.largestBytes())));
    if (gap == null) {
      return null;
    }
    usedBytes += gap.length();
    return new Extent(this, gap.slab(), gap.address(), gap.length());
  }

  private Slab newSlab(long bytes) throws MemoryException {
    Slab slab = new Slab(backend, backend.allocate(bytes), bytes);
    try {
      backend.inContext(() -> registrar.register(slab));
      return slab;
    } catch (MemoryException | RuntimeException e) {
      backend.free(slab.address());
      throw e;
    }
  }

  /** Holds the lock throughout, so that no other thread takes the new slab first. */
  private synchronized @Nullable Extent addSlabAndAllocate(Slab slab, long minimum, long wanted) {
    slabs.add(slab);
    reservedBytes += slab.length();
    free.add(slab, slab.address(), slab.length());
    freeSlabsIfDrained();
    return allocateFromSlabs(minimum, wanted);
  }

  void release(Slab slab, long address, long bytes) {
    if (markFree(slab, address, bytes)) {
      // Freeing can be slow, so it happens outside the lock.
      backend.free(slab.address());
    }
  }

  /** Returns whether those were the last bytes of an allocation past the cap. */
  private synchronized boolean markFree(Slab slab, long address, long bytes) {
    Long inUse = pastCap.isEmpty() ? null : pastCap.remove(slab);
    if (inUse == null) {
      free.add(slab, address, bytes);
    } else if (inUse > bytes) {
      pastCap.put(slab, inUse - bytes);
    }
    usedBytes -= bytes;
    freeSlabsIfDrained();
    return inUse != null && inUse == bytes;
  }

  /** Stops allocating, and frees the slabs as soon as the last extent is closed. */
  @Override
  public synchronized void close() {
    closed = true;
    freeSlabsIfDrained();
  }

  private void freeSlabsIfDrained() {
    if (closed && usedBytes == 0) {
      slabs.forEach(slab -> backend.free(slab.address()));
      slabs.clear();
    }
  }
}
