package dev.faro.shuffle.storage;

import dev.faro.memory.MemoryKind;
import dev.faro.shuffle.protocol.BlockRange;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchResponse;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The map outputs of one shuffle on this executor. Thread-safe. Once it is removed, it accepts no
 * more output.
 */
public final class StoredShuffle {
  public final int id;

  /** Whether one of its maps found no room in memory. */
  volatile boolean hasSpilled;

  /** The uncompressed length of the frames that its maps have written here. */
  final AtomicLong writtenBytes = new AtomicLong();

  private final Map<Long, PublishedMap> maps = new ConcurrentHashMap<>();

  /** Its buffers in memory, oldest first. A thread takes one out while it spills it. */
  private final Map<MemoryKind, Queue<Spillable>> spillables = new EnumMap<>(MemoryKind.class);

  private volatile long lastUseNanos = System.nanoTime();
  private volatile boolean hasDeviceBlocks;
  private volatile boolean stopped;
  private boolean removed;

  StoredShuffle(int id) {
    this.id = id;
  }

  /** Returns a shuffle with no map output, to stand for an unknown id. */
  public static StoredShuffle empty() {
    return new StoredShuffle(-1);
  }

  /** Adds the ranges to the lease, in order, until one does not fit or is missing. */
  public FetchResponse lease(List<BlockRange> ranges, ReadLease into) {
    long[] cursors = new long[ranges.size()];
    int[] lengths = new int[cursors.length];
    int count = 0;
    for (BlockRange range : ranges) {
      long before = into.bytes();
      cursors[count] = lease(range, false, into);
      lengths[count] = Math.toIntExact(into.bytes() - before);
      if (cursors[count++] != Cursor.END) {
        break;
      }
    }
    return new FetchResponse(Arrays.copyOf(cursors, count), Arrays.copyOf(lengths, count));
  }

  /** See {@link MapOutput#lease}. */
  public long lease(BlockRange range, boolean wholeBlocks, ReadLease into) {
    PublishedMap map = maps.get(range.mapId());
    return map == null ? Cursor.MISSING : map.output.lease(range, wholeBlocks, into);
  }

  /** Whether the map is here, and has no shuffle files. */
  public boolean holdsWithoutFiles(long mapId) {
    PublishedMap map = maps.get(mapId);
    return map != null && !map.hasFiles();
  }

  public Set<Long> mapIds() {
    return Set.copyOf(maps.keySet());
  }

  /** Writes a map's shuffle files, from which Spark migrates it. It ignores an unknown map. */
  public void writeFiles(long mapId) throws IOException {
    PublishedMap map = maps.get(mapId);
    if (map != null) {
      map.writeFilesOnce();
    }
  }

  public boolean hasDeviceBlocks() {
    return hasDeviceBlocks;
  }

  /**
   * Takes over the output. If the map id is taken, the first output stays, since reducers may be
   * halfway through it.
   *
   * @return the summary of an earlier output that stays, else null
   */
  @Nullable MapSummary publish(long mapId, PublishedMap map) throws IOException {
    PublishedMap earlier;
    synchronized (this) {
      earlier = maps.get(mapId);
      if (earlier == null && !removed) {
        maps.put(mapId, map);
        enqueue(map.output.spillables());
        if (map.output.hasDeviceBuffers()) {
          hasDeviceBlocks = true;
        }
        touch();
        return null;
      }
    }
    map.free(true);
    if (stopped) {
      // The task must fail, or the driver would list output that does not exist.
      throw new IOException("Faro has been stopped");
    }
    return earlier == null ? null : earlier.summary;
  }

  void touch() {
    lastUseNanos = System.nanoTime();
  }

  long lastUseNanos() {
    return lastUseNanos;
  }

  /** Spills the oldest buffer in that memory that is not leased, and returns whether it did. */
  boolean spillOne(MemoryKind kind, StorageContext storage) throws IOException {
    Spillable oldest;
    for (int left = spillablesIn(kind); left > 0 && (oldest = dequeue(kind)) != null; left--) {
      List<Spillable> copies = null;
      try {
        copies = oldest.spill(id, storage);
      } finally {
        enqueue(copies == null ? List.of(oldest) : copies);
      }
      if (copies != null) {
        return true;
      }
    }
    return false;
  }

  synchronized int spillablesIn(MemoryKind kind) {
    return queue(kind).size();
  }

  private synchronized @Nullable Spillable dequeue(MemoryKind kind) {
    return queue(kind).poll();
  }

  private synchronized void enqueue(List<Spillable> buffers) {
    if (!removed) {
      buffers.forEach(buffer -> queue(buffer.kind()).add(buffer));
    }
  }

  private Queue<Spillable> queue(MemoryKind kind) {
    return spillables.computeIfAbsent(kind, first -> new ArrayDeque<>());
  }

  void remove() {
    free(true);
  }

  /** Frees it because the executor is stopping. Tasks that are still running then fail. */
  void stop(boolean keepFiles) {
    stopped = true;
    free(!keepFiles);
  }

  private void free(boolean deleteFiles) {
    synchronized (this) {
      removed = true;
      spillables.clear();
    }
    maps.values().forEach(map -> map.free(deleteFiles));
    maps.clear();
  }
}
