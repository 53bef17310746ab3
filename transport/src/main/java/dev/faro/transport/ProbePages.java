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
 * One registered page for each kind of memory that gets may use. They are the source of peers'
 * probes and the target of this worker's, so their contents are meaningless.
 */
final class ProbePages {
  /** A probe is this large so that UCX picks the same protocol as for blocks. */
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

  /** Returns a request whose targets are these pages, with the other request's timeout. */
  TransferRequest asTargets(TransferRequest original) {
    return new TransferRequest(
        new byte[0],
        targets(MemoryKind.HOST),
        targets(MemoryKind.DEVICE),
        false,
        original.timeout());
  }

  List<Target> targets(MemoryKind kind) {
    Slab page = pages.get(kind);
    return page == null ? List.of() : List.of(new Target(kind, page.address(), BYTES, page));
  }

  boolean confirms(Route route, ProbeResult seen) {
    return new Route(hardware.ucxKind(route.source()), hardware.ucxKind(route.destination()))
        .isConfirmedBy(seen);
  }

  /** Frees the pages. The worker must have been closed. */
  void free() {
    pages.values().forEach(page -> page.backend().free(page.address()));
    pages.clear();
  }
}
