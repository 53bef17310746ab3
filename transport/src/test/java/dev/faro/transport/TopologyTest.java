package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TopologyTest {
  private static final String GPU =
      "pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:00.0/0000:1b:00.0";

  @TempDir Path root;

  @Test
  void prefersNearestCard() throws IOException {
    Files.createDirectories(root.resolve("sys/bus/pci/devices"));
    Files.createSymbolicLink(root.resolve("sys/bus/pci/devices/0000:1b:00.0"), device(GPU, 0));

    card("far", "pci0000:80/0000:80:01.0/0000:81:00.0", 1, "ACTIVE");
    assertThat(portsFor("0000:1B:00.0")).containsExactly("far:1");
    card("node", "pci0000:30/0000:30:01.0/0000:31:00.0", 0, "ACTIVE");
    assertThat(portsFor("0000:1B:00.0")).containsExactly("node:1");
    card("complex", "pci0000:10/0000:10:02.0/0000:21:00.0", 0, "ACTIVE");
    card("down", "pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:02.0/0000:1d:00.0", 0, "DOWN");
    assertThat(portsFor("0000:1B:00.0")).containsExactly("complex:1");
    card("switch", "pci0000:10/0000:10:01.0/0000:11:00.0/0000:12:01.0/0000:1c:00.0", 0, "ACTIVE");
    assertThat(portsFor("00000000:1B:00.0")).containsExactly("switch:1");
  }

  @Test
  void usesAllCardsWithoutGpu() throws IOException {
    card("a", "pci0000:30/0000:31:00.0", 0, "ACTIVE");
    card("b", "pci0000:80/0000:81:00.0", 1, "ACTIVE");

    assertThat(portsFor(null)).containsExactly("a:1", "b:1");
    assertThat(portsFor("0000:1b:00.0")).containsExactly("a:1", "b:1");
  }

  @Test
  void detectsGpuDirect() throws IOException {
    assertThat(new Topology(root).supportsGpuDirect()).isFalse();
    Files.createDirectories(root.resolve("sys/module/nvidia_peermem"));
    assertThat(new Topology(root).supportsGpuDirect()).isTrue();
  }

  @Test
  void detectsOtherNetworkNamespace() throws IOException {
    Path own =
        Files.createFile(Files.createDirectories(root.resolve("proc/self/net")).resolve("dev"));
    Path first = Files.createDirectories(root.resolve("proc/1/net")).resolve("dev");
    assertThat(new Topology(root).seesOtherNetworks()).as("hidden").isFalse();
    Files.createLink(first, own);
    assertThat(new Topology(root).seesOtherNetworks()).as("the same").isFalse();
    Files.delete(first);
    Files.createFile(first);
    assertThat(new Topology(root).seesOtherNetworks()).isTrue();
  }

  private List<String> portsFor(String gpu) {
    Topology topology = new Topology(root);
    return topology.portsOf(
        CardChoice.of(topology, card -> true, RdmaOptions.ANY_CARD, gpu).cards());
  }

  private Path device(String path, int numaNode) throws IOException {
    Path device = Files.createDirectories(root.resolve("sys/devices").resolve(path));
    Files.writeString(device.resolve("numa_node"), numaNode + "\n");
    return device;
  }

  private void card(String name, String path, int numaNode, String state) throws IOException {
    Path card = root.resolve("sys/class/infiniband").resolve(name);
    Files.writeString(Files.createDirectories(card.resolve("ports/1")).resolve("state"), state);
    Files.createSymbolicLink(card.resolve("device"), device(path, numaNode));
  }
}
