package dev.faro.transport;

import dev.faro.memory.MemoryKind;
import dev.faro.transport.ucx.Link;
import dev.faro.transport.ucx.ProbeResult;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A get from one kind of the server's memory into the client's host or device memory. */
record Route(MemoryKind source, MemoryKind destination) {
  static final Route HOST = new Route(MemoryKind.HOST, MemoryKind.HOST);

  /**
   * Picks the route for bytes in one kind of memory, or returns null if the server must stage them
   * in host memory. UCX would emulate any other route, at under 1 GB/s.
   *
   * @param destinations the kinds of memory in which the client has targets
   */
  static @Nullable Route choose(
      MemoryKind source, Capabilities server, Capabilities client, Set<MemoryKind> destinations) {
    boolean sameHost = server.sharesHostWith(client);
    boolean byRdma =
        !sameHost
            && server.sharesRdmaWith(client)
            && switch (source) {
              case HOST -> false;
              case DEVICE -> server.gpuDirect();
              case MANAGED -> server.onDemandPaging();
            };
    boolean byIpc = sameHost && source == MemoryKind.DEVICE && server.gpu() && client.gpu();
    if (destinations.contains(MemoryKind.DEVICE) && (byIpc || (byRdma && client.gpuDirect()))) {
      return new Route(source, MemoryKind.DEVICE);
    }
    if (destinations.contains(MemoryKind.HOST) && (byRdma || source == MemoryKind.HOST)) {
      return new Route(source, MemoryKind.HOST);
    }
    return null;
  }

  /** Returns whether the probe shows that this route works without emulation, if it needs to. */
  boolean isConfirmedBy(ProbeResult seen) {
    return equals(HOST)
        || (!seen.emulated() && (seen.link() == Link.RDMA || seen.link() == Link.CUDA_IPC));
  }
}
