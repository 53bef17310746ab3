package dev.faro.shuffle.client;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;

/** Which executor the driver listed for each of a reader's maps. */
public final class MapOrigins {
  final ReadTask task;
  private final Map<Long, Origin> byMapId = new HashMap<>();

  record Origin(RemoteExecutor executor, int mapIndex, int partition) {}

  MapOrigins(ReadTask task) {
    this.task = task;
  }

  void add(RangeQueue queue) {
    for (PendingRange map : queue.ranges) {
      byMapId.put(map.range().mapId(), new Origin(queue.executor, map.mapIndex(), map.partition()));
    }
  }

  Origin of(long mapId) {
    return requireNonNull(byMapId.get(mapId), "a device block of a map that was not asked for");
  }

  public boolean isLocal(long mapId) {
    return task.isLocal(of(mapId).executor);
  }

  public boolean haveSameExecutor(long mapId, long otherMapId) {
    return of(mapId).executor.equals(of(otherMapId).executor);
  }
}
