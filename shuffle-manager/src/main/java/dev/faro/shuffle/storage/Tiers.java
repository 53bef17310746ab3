package dev.faro.shuffle.storage;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds memory for output. Any thread may call.
 *
 * <ul>
 *   <li>A writer never waits for room. Where there is none, older shuffles move down; where there
 *       are none of those, it gets null and writes to disk.
 *   <li>Only older shuffles give way, so two that are written at once do not push each other out.
 * </ul>
 */
public final class Tiers {
  private static final List<MemoryKind> DEVICE_FIRST =
      List.of(MemoryKind.DEVICE, MemoryKind.MANAGED, MemoryKind.HOST);

  private final List<Pool> hostFirst;
  private final List<Pool> deviceFirst;
  private final Evictor evictor;
  private final boolean anyMemory;

  /** Makes room. */
  public interface Evictor {
    /** Moves something in that kind of memory down, and returns whether there was anything. */
    boolean evictOne(MemoryKind kind, int olderThanShuffle) throws IOException;
  }

  public Tiers(List<Pool> pools, Evictor evictor) {
    this.hostFirst = pools;
    this.deviceFirst =
        pools.stream()
            .sorted(Comparator.comparingInt(pool -> DEVICE_FIRST.indexOf(pool.kind())))
            .toList();
    this.evictor = evictor;
    this.anyMemory = pools.stream().anyMatch(pool -> pool.capBytes() > 0);
  }

  public boolean haveAnyMemory() {
    return anyMemory;
  }

  /** Any free memory is as good as another for bytes that are born on the host and read there. */
  @Nullable Extent forHostBytes(int shuffleId, long leastBytes, long wantedBytes)
      throws IOException {
    Extent free = firstFree(hostFirst, leastBytes, wantedBytes);
    return free != null ? free : makeRoom(hostFirst, shuffleId, leastBytes, wantedBytes);
  }

  public @Nullable Extent forDeviceBytes(int shuffleId, long leastBytes, long wantedBytes)
      throws IOException {
    return makeRoom(deviceFirst, shuffleId, leastBytes, wantedBytes);
  }

  /** Memory in one extent that a kernel can write to. Every shuffle gives way to it. */
  public @Nullable Extent forKernel(long bytes) throws IOException {
    List<Pool> onGpu = deviceFirst.stream().filter(pool -> pool.kind() != MemoryKind.HOST).toList();
    return makeRoom(onGpu, Integer.MAX_VALUE, bytes, bytes);
  }

  /** Free memory for device blocks that are leaving a tier. */
  public @Nullable Extent below(MemoryKind kind, long leastBytes, long wantedBytes) {
    List<Pool> lower =
        deviceFirst.stream()
            .filter(pool -> DEVICE_FIRST.indexOf(pool.kind()) > DEVICE_FIRST.indexOf(kind))
            .toList();
    return firstFree(lower, leastBytes, wantedBytes);
  }

  private static @Nullable Extent firstFree(List<Pool> pools, long leastBytes, long wantedBytes) {
    for (Pool pool : pools) {
      Extent extent = pool.tryAllocate(leastBytes, wantedBytes);
      if (extent != null) {
        return extent;
      }
    }
    return null;
  }

  private @Nullable Extent makeRoom(
      List<Pool> pools, int shuffleId, long leastBytes, long wantedBytes) throws IOException {
    for (Pool pool : pools) {
      do {
        Extent extent = pool.tryAllocate(leastBytes, wantedBytes);
        if (extent != null) {
          return extent;
        }
      } while (pool.couldHold(leastBytes) && evictor.evictOne(pool.kind(), shuffleId));
    }
    return null;
  }
}
