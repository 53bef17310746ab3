package dev.faro.transport;

import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The UCX settings that Faro needs. A {@code UCX_} variable that the user has set wins. */
final class UcxConfig {
  private UcxConfig() {}

  /**
   * Returns the settings, without their prefix.
   *
   * @param networkDevices all that UCX may listen on; with none, it stays within the host
   */
  static Map<String, String> of(
      List<String> networkDevices, boolean gpu, Map<String, String> environment) {
    Map<String, String> config = new TreeMap<>();
    // With peer error handling, UCX passes over shared memory and cma unless they claim these.
    config.put("MM_ERROR_HANDLING", "y");
    config.put("CMA_MEMORY_INVALIDATE", "y");
    // Slabs are registered once, and the cache would need the CUDA runtime to map GPU memory.
    config.put("RCACHE_ENABLE", "n");
    // Over shared memory, nothing but keepalive notices that a peer has died.
    config.put("KEEPALIVE_INTERVAL", "3s");
    if (networkDevices.isEmpty()) {
      config.put("TLS", gpu ? "self,sm,cuda" : "self,sm");
    } else {
      config.put("NET_DEVICES", String.join(",", networkDevices));
    }
    if (gpu) {
      // Without NVLink, UCX would emulate gets of device memory at under 1 GB/s.
      config.put("CUDA_IPC_ENABLE_GET_ZCOPY", "on");
    } else {
      // The CUDA module initialises the driver, which takes seconds on some hosts.
      config.put("MODULES", "^cuda");
    }
    config.keySet().removeIf(key -> environment.containsKey("UCX_" + key));
    return config;
  }

  /** The interface that has this address, then the ports of the RDMA cards under {@code sysfs}. */
  static List<String> networkDevices(@Nullable InetAddress address, Path sysfs) throws IOException {
    List<String> devices = new ArrayList<>();
    if (address == null) {
      return devices;
    }
    NetworkInterface owner =
        NetworkInterface.getByInetAddress(
            address.isLoopbackAddress() ? InetAddress.getLoopbackAddress() : address);
    if (owner == null) {
      throw new IOException("no network interface has the address " + address.getHostAddress());
    }
    devices.add((owner.isVirtual() ? owner.getParent() : owner).getName());
    for (Path card : children(sysfs.resolve("class/infiniband"))) {
      for (Path port : children(card.resolve("ports"))) {
        devices.add(card.getFileName() + ":" + port.getFileName());
      }
    }
    return devices;
  }

  private static List<Path> children(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      return List.of();
    }
    try (Stream<Path> children = Files.list(directory)) {
      return children.sorted().toList();
    }
  }
}
