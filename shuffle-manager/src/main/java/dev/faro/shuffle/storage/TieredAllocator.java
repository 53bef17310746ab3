package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.Encryption;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Allocates stored buffers in the fastest tier that has room. Frames try host, device and managed
 * memory; device bytes try device, managed and host memory; both end on disk. Thread-safe.
 *
 * <ul>
 *   <li>A writer never waits for memory. It spills older shuffles, or else writes to disk.
 *   <li>Only older shuffles are spilled, so two that are written at once do not evict each other.
 * </ul>
 */
final class TieredAllocator {
  private static final List<MemoryKind> DEVICE_FIRST =
      List.of(MemoryKind.DEVICE, MemoryKind.MANAGED, MemoryKind.HOST);

  /** Small enough that spilling one buffer is quick, and frees little more than was needed. */
  private static final int MAX_FRAME_BUFFER_BYTES = 8 << 20;

  /** Using smaller gaps in a pool would fragment a large output. */
  private static final int MIN_FRAME_BUFFER_BYTES = 512 << 10;

  private final List<Pool> hostFirst;
  private final List<Pool> deviceFirst;
  private final Spiller spiller;
  private final SpillDirectories directories;
  private final @Nullable Encryption encryption;
  private final LogOnce log;
  private final boolean hasMemory;

  /** Makes room in a pool. */
  interface Spiller {
    /** Spills one buffer from that kind of memory, and returns whether there was any. */
    boolean spillOne(MemoryKind kind, int olderThanShuffle) throws IOException;
  }

  /** The pools are in the order that frames try them. */
  TieredAllocator(
      List<Pool> pools,
      Spiller spiller,
      List<Path> localDirs,
      @Nullable Encryption encryption,
      LogOnce log) {
    this.hostFirst = pools;
    this.deviceFirst =
        pools.stream()
            .sorted(Comparator.comparingInt(pool -> DEVICE_FIRST.indexOf(pool.kind())))
            .toList();
    this.spiller = spiller;
    this.directories = new SpillDirectories(localDirs, log);
    this.encryption = encryption;
    this.log = log;
    this.hasMemory = pools.stream().anyMatch(pool -> pool.capBytes() > 0);
  }

  boolean hasMemory() {
    return hasMemory;
  }

  /** Takes free memory of any kind before it spills, since frames gain little from any one kind. */
  StoredBuffer forFrames(int shuffleId, int nextBytes, long expectedBytes) throws IOException {
    long wanted = Math.max(nextBytes, Math.min(expectedBytes, MAX_FRAME_BUFFER_BYTES));
    long minimum = Math.min(wanted, MIN_FRAME_BUFFER_BYTES);
    Extent free = firstFree(hostFirst, minimum, wanted);
    return inMemoryOrOnDisk(free != null ? free : makeRoom(hostFirst, shuffleId, minimum, wanted));
  }

  StoredBuffer forDeviceBytes(int shuffleId, long minimumBytes, long wantedBytes)
      throws IOException {
    return inMemoryOrOnDisk(makeRoom(deviceFirst, shuffleId, minimumBytes, wantedBytes));
  }

  /** Returns a GPU buffer for a kernel to fill, or null. It may spill any shuffle for room. */
  @Nullable StoredBuffer forKernel(long bytes) throws IOException {
    List<Pool> onGpu = deviceFirst.stream().filter(pool -> pool.kind() != MemoryKind.HOST).toList();
    Extent extent = makeRoom(onGpu, Integer.MAX_VALUE, bytes, bytes);
    if (extent == null) {
      return null;
    }
    StoredBuffer buffer = inMemoryOrOnDisk(extent);
    buffer.advance(extent.length());
    return buffer;
  }

  /** Allocates in a tier slower than {@code kind}, for a spill. It spills nothing itself. */
  StoredBuffer below(MemoryKind kind, long minimumBytes, long wantedBytes) {
    List<Pool> slower =
        deviceFirst.stream()
            .filter(pool -> DEVICE_FIRST.indexOf(pool.kind()) > DEVICE_FIRST.indexOf(kind))
            .toList();
    return inMemoryOrOnDisk(firstFree(slower, minimumBytes, wantedBytes));
  }

  /** Returns a buffer in a spill file of its own. */
  StoredBuffer onDisk() {
    return new StoredBuffer(null, DiskRegion.newSpillFile(directories, newKeyStream()), log);
  }

  /** Returns a buffer in a part of a map's data file, which releasing does not delete. */
  StoredBuffer inShuffleFile(Path file, long start, Encryption.@Nullable KeyStream cipher) {
    return new StoredBuffer(null, DiskRegion.partOf(file, start, cipher), log);
  }

  /** Returns null unless Spark's I/O encryption is on. */
  Encryption.@Nullable KeyStream newKeyStream() {
    return encryption == null ? null : encryption.newStream();
  }

  private StoredBuffer inMemoryOrOnDisk(@Nullable Extent extent) {
    return extent == null ? onDisk() : new StoredBuffer(extent, null, log);
  }

  private static @Nullable Extent firstFree(List<Pool> pools, long minimumBytes, long wantedBytes) {
    for (Pool pool : pools) {
      Extent extent = pool.tryAllocate(minimumBytes, wantedBytes);
      if (extent != null) {
        return extent;
      }
    }
    return null;
  }

  private @Nullable Extent makeRoom(
      List<Pool> pools, int shuffleId, long minimumBytes, long wantedBytes) throws IOException {
    for (Pool pool : pools) {
      do {
        Extent extent = pool.tryAllocate(minimumBytes, wantedBytes);
        if (extent != null) {
          return extent;
        }
      } while (pool.couldHold(minimumBytes) && spiller.spillOne(pool.kind(), shuffleId));
    }
    return null;
  }
}
