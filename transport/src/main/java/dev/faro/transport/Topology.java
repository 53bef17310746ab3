package dev.faro.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.transport.library.RdmaCard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a host's RDMA cards, and their PCI distance from a GPU, from sysfs.
 *
 * @param root the directory that holds {@code sys} and {@code proc}
 */
public record Topology(Path root) {
  /**
   * Whether this process sees others that are in another network namespace, as a pod does that has
   * the host's processes but not its network. UCX would reach them by shared memory, but wakes a
   * sleeping peer through a socket that only its own namespace has (uct_mm_ep_signal_remote).
   */
  boolean seesOtherNetworks() {
    String first = networkOf("1");
    return !first.isEmpty() && !first.equals(networkOf("self"));
  }

  /**
   * Identifies a network namespace by {@code net/dev}, which unlike {@code ns} any user can read.
   */
  private String networkOf(String process) {
    try {
      return Files.getAttribute(
              root.resolve("proc").resolve(process).resolve("net/dev"), "unix:ino")
          .toString();
    } catch (IOException hidden) {
      return "";
    }
  }

  /** Returns an id shared by a host's containers, or by those in one network namespace. */
  long hostId(boolean perNetwork) {
    String boot = read(root.resolve("proc/sys/kernel/random/boot_id"));
    return UUID.nameUUIDFromBytes((boot + (perNetwork ? networkOf("self") : "")).getBytes(UTF_8))
        .getMostSignificantBits();
  }

  public List<RdmaCard> allCards() {
    return RdmaCard.listIn(cards());
  }

  /** Returns those of the cards that are nearest to the GPU, or without one all of them. */
  List<RdmaCard> nearest(List<RdmaCard> cards, @Nullable String gpuPciAddress) {
    if (gpuPciAddress == null) {
      return cards;
    }
    // CUDA may give the PCI domain more digits than sysfs does.
    String name = gpuPciAddress.toLowerCase(Locale.ROOT).replaceFirst("^0+(?=\\p{XDigit}{4}:)", "");
    Path gpu = real(root.resolve("sys/bus/pci/devices").resolve(name));
    int best = cards.stream().mapToInt(card -> nearness(gpu, card)).max().orElse(0);
    return cards.stream().filter(card -> nearness(gpu, card) == best).toList();
  }

  /** Scores two for each PCI bridge that GPU and card share, and one for the same NUMA node. */
  private int nearness(Path gpu, RdmaCard card) {
    Path device = real(cards().resolve(card.name()).resolve("device"));
    int shared = 0;
    while (shared < Math.min(gpu.getNameCount(), device.getNameCount())
        && gpu.getName(shared).equals(device.getName(shared))) {
      shared++;
    }
    return 2 * shared
        + (read(gpu.resolve("numa_node")).equals(read(device.resolve("numa_node"))) ? 1 : 0);
  }

  /** Returns the cards' ports as UCX names them, such as {@code mlx5_0:1}. */
  public List<String> portsOf(List<RdmaCard> cards) {
    List<String> ports = new ArrayList<>();
    for (RdmaCard card : cards) {
      Path directory = cards().resolve(card.name()).resolve("ports");
      RdmaCard.namesIn(directory).forEach(port -> ports.add(card.name() + ":" + port));
    }
    return ports;
  }

  /** GPUDirect RDMA needs the peer-memory module, or dma-buf, which only the open driver has. */
  public boolean supportsGpuDirect() {
    return Stream.of(
                "sys/module/nvidia_peermem",
                "sys/module/nv_peer_mem",
                "sys/kernel/mm/memory_peers/nv_mem")
            .anyMatch(path -> Files.exists(root.resolve(path)))
        || read(root.resolve("proc/driver/nvidia/version")).contains("Open Kernel Module");
  }

  private Path cards() {
    return root.resolve("sys/class/infiniband");
  }

  private static Path real(Path link) {
    try {
      return link.toRealPath();
    } catch (IOException absent) {
      return link;
    }
  }

  private static String read(Path file) {
    try {
      return Files.readString(file).strip();
    } catch (IOException absent) {
      return "";
    }
  }
}
