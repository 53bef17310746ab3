package dev.faro.shuffle.storage;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.MemoryKind;
import dev.faro.shuffle.metrics.Counter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The bodies of one map's device blocks, by position. Any thread may call. */
public final class MapBodies {
  private final NavigableMap<Long, Body> bodies = new TreeMap<>();
  private final CudaDriver gpu;

  /** Takes over one hold on each body. */
  public MapBodies(List<Body> bodies, CudaDriver gpu) {
    bodies.forEach(body -> this.bodies.put(body.position, body));
    this.gpu = gpu;
  }

  /** Adds the bytes to the lease, and returns whether all of them are there. */
  public synchronized boolean lease(long position, long length, BodyLease into) {
    for (long done = 0; done < length; ) {
      Map.Entry<Long, Body> entry = bodies.floorEntry(position + done);
      if (entry == null || position + done - entry.getKey() >= entry.getValue().length) {
        return false;
      }
      long offset = position + done - entry.getKey();
      long step = Math.min(length - done, entry.getValue().length - offset);
      into.add(entry.getValue(), offset, step);
      done += step;
    }
    return true;
  }

  /** Returns the first position from this one on that holds a byte, or -1. */
  public synchronized long nextHeld(long position) {
    Map.Entry<Long, Body> around = bodies.floorEntry(position);
    if (around != null && position < around.getKey() + around.getValue().length) {
      return position;
    }
    Long later = bodies.higherKey(position);
    return later == null ? -1 : later;
  }

  /** Copies what lies together from a position on, up to a limit, and returns how much it was. */
  public int readPage(long position, int limitBytes, long hostAddress) throws IOException {
    try (BodyLease lease = new BodyLease()) {
      // What is there is leased even if the rest is not.
      boolean unused = lease(position, limitBytes, lease);
      if (lease.parts().isEmpty()) {
        throw new IOException("the bytes of a device block are lost");
      }
      lease.gather(hostAddress);
      return lease.parts().stream().mapToInt(BodyLease.Part::length).sum();
    }
  }

  public synchronized List<Spillable> residents() {
    return residents(bodies.values());
  }

  private List<Spillable> residents(Collection<Body> some) {
    List<Spillable> residents = new ArrayList<>();
    for (Body body : some) {
      Extent extent = body.extent();
      if (extent != null) {
        residents.add(new InPool(this, body, extent));
      }
    }
    return residents;
  }

  private synchronized boolean retainIfIdle(Body body) {
    boolean idle = bodies.get(body.position) == body && !body.isShared();
    if (idle) {
      body.retain();
    }
    return idle;
  }

  private void replace(Body old, List<Body> copies) {
    List<Body> dropped = copies;
    synchronized (this) {
      if (bodies.remove(old.position, old)) {
        copies.forEach(copy -> bodies.put(copy.position, copy));
        dropped = List.of(old);
      }
    }
    dropped.forEach(Body::release);
  }

  public void free() {
    List<Body> dropped;
    synchronized (this) {
      dropped = List.copyOf(bodies.values());
      bodies.clear();
    }
    dropped.forEach(Body::release);
  }

  private record InPool(MapBodies map, Body body, Extent extent) implements Spillable {
    @Override
    public MemoryKind kind() {
      return extent.kind();
    }

    @Override
    public @Nullable List<Spillable> spill(Media media) throws IOException {
      if (!map.retainIfIdle(body)) {
        return null;
      }
      try (BodyWriter copy =
          new BodyWriter(
              media,
              map.gpu,
              body.position,
              (least, wanted) -> media.tiers().below(kind(), least, wanted))) {
        // A copy would give damaged bytes good checksums. Without them, Spark runs the map again.
        if (isIntact()) {
          copy.copy(extent.address(), body.length);
        }
        List<Body> copies = copy.finish();
        map.replace(body, copies);
        Counter.EVICTED.add(body.length);
        return map.residents(copies);
      } finally {
        body.release();
      }
    }

    private boolean isIntact() {
      try {
        body.verifyInPlace(0, body.length);
        return true;
      } catch (IOException damaged) {

        return false;
      }
    }
  }
}
