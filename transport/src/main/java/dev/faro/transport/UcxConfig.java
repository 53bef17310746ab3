package dev.faro.transport;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The UCX settings that Faro needs. A {@code UCX_} variable that the user has set wins. */
final class UcxConfig {
  private UcxConfig() {}

  /**
   * Returns the settings, without their prefix.
   *
   * @param networkDevices the interface for TCP, and then the RDMA ports; with none, UCX stays
   *     within the host
   * @param ports the TCP ports that it may listen on, such as 40000-40100
   * @param pagesOnDemand whether RDMA cards are to reach managed memory
   * @param seesOtherNetworks see {@link Topology#seesOtherNetworks}
   */
  static Map<String, String> of(
      List<String> networkDevices,
      @Nullable String ports,
      boolean gpu,
      boolean pagesOnDemand,
      boolean seesOtherNetworks,
      Map<String, String> environment) {
    Map<String, String> config = new TreeMap<>();
    // With peer error handling, UCX skips shared memory and cma unless these are set.
    config.put("MM_ERROR_HANDLING", "y");
    config.put("CMA_MEMORY_INVALIDATE", "y");
    // Slabs are registered once, and the cache would need the CUDA runtime to map GPU memory.
    config.put("RCACHE_ENABLE", "n");
    // Over shared memory, nothing but keepalive notices that a peer has died.
    config.put("KEEPALIVE_INTERVAL", "3s");
    if (!networkDevices.isEmpty()) {
      config.put("NET_DEVICES", String.join(",", networkDevices));
      // A blocking connect() to a host that drops packets would stall the worker for minutes.
      config.put("TCP_CONN_NB", "y");
      if (Interfaces.isBridge(networkDevices.get(0))) {
        // By default UCX skips a bridge, even one that NET_DEVICES names.
        config.put("TCP_BRIDGE_ENABLE", "y");
      }
      if (networkDevices.size() > 2) {
        // By default a get uses one RDMA port, however many there are.
        config.put("MAX_RMA_RAILS", "2");
      }
      if (ports != null) {
        config.put("TCP_PORT_RANGE", ports);
      }
    }
    if (gpu) {
      // Without NVLink, UCX would emulate gets of device memory at under 1 GB/s.
      config.put("CUDA_IPC_ENABLE_GET_ZCOPY", "on");
    } else {
      // The CUDA module initialises the driver, which takes seconds on some hosts.
      config.put("MODULES", "^cuda");
    }
    if (pagesOnDemand) {
      // On x86, UCX offers on-demand paging for host memory only, unless these say otherwise.
      config.put("IB_ODP_MEM_TYPES", "host,cuda-managed");
      config.put("REG_NONBLOCK_MEM_TYPES", "cuda-managed");
    }
    // sysv connects within an IPC namespace, but then takes a peer in another PID namespace for
    // dead (uct_ep_keepalive_init). posix checks both namespaces. Without posix, messages use TCP,
    // and gets still use cma and CUDA IPC.
    config.put("TLS", seesOtherNetworks ? "^posix,sysv" : "^sysv");
    config.keySet().removeIf(key -> environment.containsKey("UCX_" + key));
    if (gpu) {
      // UCX takes what its cache has not seen for host memory, whatever type a get names, and would
      // memcpy into an unregistered target on the GPU (ucp_memory_detect_internal).
      config.put("MEMTYPE_CACHE", "n");
    }
    if (networkDevices.isEmpty()) {
      // Without a network no port may open, so this overrides the user's UCX_TLS.
      config.put("TLS", gpu ? "self,posix,cma,cuda" : "self,posix,cma");
    }
    return config;
  }
}
