package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import dev.faro.transport.ucx.Link;
import dev.faro.transport.ucx.ProbeResult;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A get from one kind of the owner's memory into the asker's host or device memory. */
record Route(MemoryKind source, MemoryKind landing) {
  static final Route HOST = new Route(MemoryKind.HOST, MemoryKind.HOST);

  /**
   * Picks the route for bytes in one kind of memory, or returns null if the owner must stage them
   * in host memory. Any route that it leaves out UCX would emulate, at under 1 GB/s.
   *
   * @param landings the kinds of memory that the asker has room in
   */
  static @Nullable Route choose(
      MemoryKind source, Capabilities owner, Capabilities asker, Set<MemoryKind> landings) {
    boolean sameHost = owner.host() == asker.host();
    boolean byCard =
        !sameHost
            && owner.rdma()
            && asker.rdma()
            && switch (source) {
              case HOST -> false;
              case DEVICE -> owner.gpuDirect();
              case MANAGED -> owner.onDemandPaging();
            };
    boolean byIpc = sameHost && source == MemoryKind.DEVICE && owner.gpu() && asker.gpu();
    if (landings.contains(MemoryKind.DEVICE) && (byIpc || (byCard && asker.gpuDirect()))) {
      return new Route(source, MemoryKind.DEVICE);
    }
    if (landings.contains(MemoryKind.HOST) && (byCard || source == MemoryKind.HOST)) {
      return new Route(source, MemoryKind.HOST);
    }
    return null;
  }

  /** Whether the link that a probe was seen to take bears the choice out. */
  boolean isConfirmedBy(ProbeResult seen) {
    return equals(HOST)
        || (!seen.emulated() && (seen.link() == Link.RDMA || seen.link() == Link.CUDA_IPC));
  }
}
