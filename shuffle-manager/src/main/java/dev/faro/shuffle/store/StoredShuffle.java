package dev.faro.shuffle.store;

import dev.faro.shuffle.format.Cursor;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The map outputs of one shuffle on this executor. Any thread may call. */
public final class StoredShuffle {
  final int id;
  private final Map<Long, Published> maps = new ConcurrentHashMap<>();

  /** The runs in memory that nobody is moving, oldest first. */
  private final Queue<Resident> residents = new ArrayDeque<>();

  private volatile long lastUseNanos = System.nanoTime();
  private boolean removed;

  private record Published(MapOutput output, @Nullable MapSummary summary) {}

  record Resident(MapOutput output, int index) {}

  /** A run that one thread may move to disk. That thread must release it. */
  record Victim(Resident place, Run run) {}

  StoredShuffle(int id) {
    this.id = id;
  }

  /** A shuffle of which this executor has nothing. */
  public static StoredShuffle absent() {
    return new StoredShuffle(-1);
  }

  /** See {@link MapOutput#select}. */
  public long select(
      long mapId, long cursor, int endPartition, boolean wholeBlocks, Selection into) {
    Published map = maps.get(mapId);
    return map == null
        ? Cursor.MISSING
        : map.output.select(cursor, endPartition, wholeBlocks, into);
  }

  /**
   * Takes over the output. If the map id is taken, the first output stays, since readers may be
   * halfway through it.
   *
   * @param summary to keep for that case; null if map ids are never repeated
   * @return the summary of an earlier output that stays, else null
   */
  @Nullable MapSummary publish(long mapId, MapOutput output, @Nullable MapSummary summary) {
    Published earlier;
    synchronized (this) {
      earlier = maps.get(mapId);
      if (earlier == null && !removed) {
        maps.put(mapId, new Published(output, summary));
        List<Run> runs = output.runs();
        for (int index = 0; index < runs.size(); index++) {
          if (runs.get(index).medium instanceof InMemory) {
            residents.add(new Resident(output, index));
          }
        }
        touch();
        return null;
      }
    }
    output.free();
    return earlier == null ? null : earlier.summary;
  }

  void touch() {
    lastUseNanos = System.nanoTime();
  }

  long lastUseNanos() {
    return lastUseNanos;
  }

  synchronized boolean hasResidents() {
    return !residents.isEmpty();
  }

  synchronized @Nullable Victim claimVictim() {
    for (int left = residents.size(); left > 0; left--) {
      Resident resident = residents.remove();
      Run run = resident.output.retainIfIdle(resident.index);
      if (run != null) {
        return new Victim(resident, run);
      }
      residents.add(resident);
    }
    return null;
  }

  /** The victim stays in memory after all. */
  synchronized void spare(Victim victim) {
    if (!removed) {
      residents.add(victim.place);
    }
  }

  void remove() {
    synchronized (this) {
      removed = true;
      residents.clear();
    }
    maps.values().forEach(map -> map.output.free());
    maps.clear();
  }
}
