package dev.faro.shuffle.storage;

import dev.faro.memory.MemoryKind;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;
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
import org.jspecify.annotations.Nullable;

/**
 * The map outputs of one shuffle on this executor. Any thread may call. Once it is removed it
 * admits nothing, and a resident is always either in its queue or with one mover.
 */
public final class StoredShuffle {
  final int id;

  /** Whether one of its maps found no room in memory. */
  volatile boolean hasSpilled;

  private final Map<Long, PublishedMap> maps = new ConcurrentHashMap<>();

  /** What is in memory and not being moved, oldest first. */
  private final Map<MemoryKind, Queue<Spillable>> residents = new EnumMap<>(MemoryKind.class);

  private volatile long lastUseNanos = System.nanoTime();
  private volatile boolean hasDeviceBlocks;
  private volatile boolean stopped;
  private boolean removed;

  StoredShuffle(int id) {
    this.id = id;
  }

  /** A shuffle of which this executor has nothing. */
  public static StoredShuffle absent() {
    return new StoredShuffle(-1);
  }

  /** Selects a window's bytes, and says what they are. */
  public FetchResponse answer(FetchRequest request, Selection into) {
    long[] cursors = new long[request.slices().size()];
    int[] lengths = new int[cursors.length];
    int count = 0;
    for (FetchRequest.Slice slice : request.slices()) {
      int before = into.bytes();
      cursors[count] = select(slice.mapId(), slice.cursor(), slice.endPartition(), false, into);
      lengths[count] = into.bytes() - before;
      if (cursors[count++] != Cursor.END) {
        break;
      }
    }
    return new FetchResponse(Arrays.copyOf(cursors, count), Arrays.copyOf(lengths, count));
  }

  /** See {@link MapOutput#select}. */
  public long select(
      long mapId, long cursor, int endPartition, boolean wholeBlocks, Selection into) {
    PublishedMap map = maps.get(mapId);
    return map == null
        ? Cursor.MISSING
        : map.output.select(cursor, endPartition, wholeBlocks, into);
  }

  /**
   * Adds bytes of a map's device blocks to the lease, and returns whether all of them are there.
   */
  public boolean lease(ByteRange range, BodyLease into) {
    PublishedMap map = maps.get(range.mapId());
    return map != null
        && map.bodies != null
        && map.bodies.lease(range.position(), range.length(), into);
  }

  /** Whether the map is here, and has no data and index file in Spark's layout. */
  public boolean holdsWithoutFiles(long mapId) {
    PublishedMap map = maps.get(mapId);
    return map != null && !map.isFiled();
  }

  public Set<Long> mapIds() {
    return Set.copyOf(maps.keySet());
  }

  /** Puts a map's output where Spark migrates it from. A map that is not here needs nothing. */
  public void file(long mapId) throws IOException {
    PublishedMap map = maps.get(mapId);
    if (map != null) {
      map.file();
    }
  }

  public boolean hasDeviceBlocks() {
    return hasDeviceBlocks;
  }

  /**
   * Takes over the output. If the map id is taken, the first output stays, since readers may be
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
        admit(ResidentRun.allOf(map.output));
        if (map.bodies != null) {
          hasDeviceBlocks = true;
          admit(map.bodies.residents());
        }
        touch();
        return null;
      }
    }
    map.free(true);
    if (stopped) {
      // Else the driver would list output that is nowhere.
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

  /** Moves the oldest resident of that memory that is not on lease, and returns whether it did. */
  boolean spillOne(MemoryKind kind, Media media) throws IOException {
    Spillable resident;
    for (int left = residentsIn(kind); left > 0 && (resident = claim(kind)) != null; left--) {
      List<Spillable> successors = null;
      try {
        successors = resident.spill(media);
      } finally {
        admit(successors == null ? List.of(resident) : successors);
      }
      if (successors != null) {
        return true;
      }
    }
    return false;
  }

  synchronized int residentsIn(MemoryKind kind) {
    return queue(kind).size();
  }

  private synchronized @Nullable Spillable claim(MemoryKind kind) {
    return queue(kind).poll();
  }

  private synchronized void admit(List<Spillable> some) {
    if (!removed) {
      some.forEach(resident -> queue(resident.kind()).add(resident));
    }
  }

  private Queue<Spillable> queue(MemoryKind kind) {
    return residents.computeIfAbsent(kind, first -> new ArrayDeque<>());
  }

  void remove() {
    free(true);
  }

  /** The executor is stopping, and its tasks may not have. */
  void stop(boolean keepFiles) {
    stopped = true;
    free(!keepFiles);
  }

  private void free(boolean deleteFiles) {
    synchronized (this) {
      removed = true;
      residents.clear();
    }
    maps.values().forEach(map -> map.free(deleteFiles));
    maps.clear();
  }
}
