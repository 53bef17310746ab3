package dev.faro.transport;

import dev.faro.memory.HardwareProvider;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Slab;
import dev.faro.memory.Target;
import dev.faro.transport.ucx.ProbeResult;
import dev.faro.transport.ucx.UcxWorker;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A registered page of each kind of memory that gets may involve. Peers get from them, and this
 * worker's own probes land in them, so their contents mean nothing.
 */
final class ProbePages {
  /** Large enough that UCX takes the path that it takes for blocks. */
  static final int BYTES = 64 << 10;

  private final Map<MemoryKind, Slab> pages = new EnumMap<>(MemoryKind.class);
  private final HardwareProvider hardware;

  ProbePages(HardwareProvider hardware) {
    this.hardware = hardware;
  }

  void add(MemoryBackend backend, UcxWorker worker) throws MemoryException {
    Slab page = new Slab(backend, backend.allocate(BYTES), BYTES);
    try {
      worker.register(page);
    } catch (MemoryException e) {
      backend.free(page.address());
      throw e;
    }
    pages.put(backend.kind(), page);
  }

  @Nullable Slab of(MemoryKind kind) {
    return pages.get(kind);
  }

  /** An order whose bytes land in these pages. */
  TransferRequest asTargets(TransferRequest like) {
    return new TransferRequest(
        new byte[0], targets(MemoryKind.HOST), targets(MemoryKind.DEVICE), false, like.timeout());
  }

  private List<Target> targets(MemoryKind kind) {
    Slab page = pages.get(kind);
    return page == null ? List.of() : List.of(new Target(kind, page.address(), BYTES, page));
  }

  boolean confirms(Route route, ProbeResult seen) {
    return new Route(hardware.ucxKind(route.source()), hardware.ucxKind(route.landing()))
        .isConfirmedBy(seen);
  }

  /** Only once the worker is gone. */
  void free() {
    pages.values().forEach(page -> page.backend().free(page.address()));
    pages.clear();
  }
}
