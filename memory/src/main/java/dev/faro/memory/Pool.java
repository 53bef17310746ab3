package dev.faro.memory;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Lends extents of one kind of memory, and grows by slabs up to a cap. Any thread may call.
 *
 * <ul>
 *   <li>A slab is registered before any of it is lent, and never again.
 *   <li>No slab is freed before the pool is closed <em>and</em> every extent is back, so neither a
 *       peer's late get nor a task that outlives a shutdown touches unmapped memory.
 *   <li>Memory past the cap is the exception to both. It is never registered or lent again, and is
 *       freed when its one extent is closed.
 *   <li>Making a slab is slow, and holds up only those who need one too. That matters to UCX's
 *       thread, which gives extents back to any pool, and grows only the small one for staging.
 *   <li>No call waits for room. After the backend refuses a slab, it is left alone for a while.
 * </ul>
 */
public final class Pool implements AutoCloseable {
  public static final int ALIGNMENT_BYTES = 64;
  private static final long RETRY_NANOS = 10_000_000_000L;

  private final MemoryBackend backend;
  private final SlabRegistrar registrar;
  private final Consumer<MemoryException> onRefusal;
  private final long capBytes;
  private final long slabBytes;

  private final List<Slab> slabs = new ArrayList<>();
  private final FreeList free = new FreeList();

  /** For each allocation past the cap, how many of its bytes have yet to come back. */
  private final Map<Slab, Long> pastCap = new HashMap<>();

  /** Held while a slab is made, and taken before the pool's own lock. */
  private final Object oneGrower = new Object();

  private long reservedBytes;
  private long usedBytes;
  private long nextGrowthNanos = System.nanoTime();
  private volatile boolean closed;

  /** {@code onRefusal} hears of each slab that could not be allocated or registered. */
  public Pool(
      MemoryBackend backend,
      long capBytes,
      long slabBytes,
      SlabRegistrar registrar,
      Consumer<MemoryException> onRefusal) {
    this.backend = backend;
    this.capBytes = capBytes & -ALIGNMENT_BYTES;
    this.slabBytes = align(slabBytes);
    this.registrar = registrar;
    this.onRefusal = onRefusal;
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

  /** Whether so many bytes would fit in one piece, if every extent came back. */
  public synchronized boolean couldHold(long bytes) {
    return slabs.stream().anyMatch(slab -> slab.length() >= bytes)
        || (capBytes - reservedBytes >= bytes && System.nanoTime() - nextGrowthNanos >= 0);
  }

  /** Includes what is lent past the cap. */
  public synchronized long usedBytes() {
    return usedBytes;
  }

  /** Returns an extent that the caller must close, or null if there is no room. */
  public @Nullable Extent tryAllocate(long bytes) {
    return tryAllocate(bytes, bytes);
  }

  /** Like {@link #tryAllocate(long)}, but settles for the largest gap of at least the minimum. */
  public @Nullable Extent tryAllocate(long minimumBytes, long wantedBytes) {
    long minimum = align(minimumBytes);
    long wanted = Math.max(minimum, align(wantedBytes));
    Extent extent = lend(wanted, wanted);
    if (extent != null) {
      return extent;
    }
    synchronized (oneGrower) {
      long growth;
      synchronized (this) {
        // Room may have come meanwhile. Unless it is taken in the same step, another could.
        extent = lend(wanted, wanted);
        if (extent != null) {
          return extent;
        }
        growth = growthFor(wanted);
      }
      try {
        if (growth >= minimum) {
          return addAndLend(newSlab(growth), minimum, wanted);
        }
      } catch (MemoryException e) {
        pauseGrowth();
        onRefusal.accept(e);
      }
    }
    return lend(minimum, wanted);
  }

  /** Zero if the pool may not grow. */
  private synchronized long growthFor(long wanted) {
    return closed || System.nanoTime() - nextGrowthNanos < 0
        ? 0
        : Math.min(Math.max(slabBytes, wanted), capBytes - reservedBytes);
  }

  private synchronized void pauseGrowth() {
    nextGrowthNanos = System.nanoTime() + RETRY_NANOS;
  }

  /**
   * Allocates even past the cap, by no more than it must. It is for the one small buffer without
   * which a task cannot go on, where waiting for another task could deadlock. Such memory may be
   * the target of a get, but must not be offered to a peer, because closing the extent frees it.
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

  private synchronized @Nullable Extent lend(long minimum, long wanted) {
    FreeList.Gap gap =
        closed ? null : free.take(Math.max(minimum, Math.min(wanted, free.largestBytes())));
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

  /** In one step, so that nobody else takes the room. The pool may have closed meanwhile. */
  private synchronized @Nullable Extent addAndLend(Slab slab, long minimum, long wanted) {
    slabs.add(slab);
    reservedBytes += slab.length();
    free.give(slab, slab.address(), slab.length());
    freeSlabsIfDrained();
    return lend(minimum, wanted);
  }

  void release(Slab slab, long address, long bytes) {
    if (takeBack(slab, address, bytes)) {
      // Freeing can be slow, so it happens outside the lock.
      backend.free(slab.address());
    }
  }

  /** Returns whether those were the last bytes of an allocation past the cap. */
  private synchronized boolean takeBack(Slab slab, long address, long bytes) {
    Long lent = pastCap.isEmpty() ? null : pastCap.remove(slab);
    if (lent == null) {
      free.give(slab, address, bytes);
    } else if (lent > bytes) {
      pastCap.put(slab, lent - bytes);
    }
    usedBytes -= bytes;
    freeSlabsIfDrained();
    return lent != null && lent == bytes;
  }

  /** Lends no more, and frees the slabs as soon as the last extent is back. */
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
