package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.transport.library.RdmaCard;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The choice of RDMA cards, on hosts that are made of files. */
class CardChoiceTest {
  private static final long MIB = 1 << 20;
  private static final String GPU = "0000:1b:00.0";

  @TempDir Path root;

  private Predicate<RdmaCard> opens = card -> true;
  private Optional<List<String>> named = Optional.empty();

  @Test
  void leavesOutEfaAndSaysSo() throws IOException {
    card("rdmap0s6", "efa", "pci0/a");
    assertThat(chosen()).isEmpty();
    assertThat(problem()).contains("EFA", "rdmap0s6", "rdma.cards=none");

    card("mlx5_0", "mlx5_core", "pci1/a");
    assertThat(chosen()).containsExactly("mlx5_0");
    assertThat(choice().problem()).isEmpty();
  }

  @Test
  void passesOverANearerCardThatDoesNotOpen() throws IOException {
    Files.createSymbolicLink(
        Files.createDirectories(root.resolve("sys/bus/pci/devices")).resolve(GPU),
        Files.createDirectories(root.resolve("sys/devices/pci0/switch/gpu")));
    card("near", "mlx5_core", "pci0/switch/card");
    card("far", "mlx5_core", "pci1/card");
    assertThat(chosen()).containsExactly("near");

    opens = card -> card.name().equals("far");
    assertThat(chosen()).containsExactly("far");
  }

  @Test
  void keepsToTheNamedCards() throws IOException {
    card("a", "mlx5_core", "pci0/a");
    card("b", "mlx5_core", "pci0/b");

    named = Optional.of(List.of("b", "ofAnotherHost"));
    assertThat(chosen()).containsExactly("b");

    named = Optional.of(List.of());
    assertThat(choice()).isEqualTo(CardChoice.NONE);

    named = Optional.of(List.of("typo"));
    assertThat(chosen()).isEmpty();
    assertThat(problem()).contains("typo", "rdma.cards");
  }

  @Test
  void setsLockedMemoryAsideForUcxAndTheBuffers() throws IOException {
    card("a", "mlx5_core", "pci0/a");
    card("b", "mlx5_core", "pci0/b");
    assertThat(choice().outputBytes()).isEqualTo(Long.MAX_VALUE);

    lockLimit(1000 * MIB);
    assertThat(chosen()).containsExactly("a", "b");
    assertThat(choice().outputBytes()).isEqualTo((500 - 256 - 100) * MIB);

    lockLimit(8 * MIB);
    assertThat(chosen()).isEmpty();
    assertThat(choice().outputBytes()).as("TCP locks nothing").isEqualTo(Long.MAX_VALUE);
    assertThat(problem()).contains("712 MiB", "8 MiB", "ulimit -l");

    Files.writeString(root.resolve("proc/self/status"), "CapEff:\t0000000000004000\n");
    assertThat(chosen()).containsExactly("a", "b");
  }

  private CardChoice choice() {
    return CardChoice.of(new Topology(root), opens, new RdmaOptions(named, 100 * MIB), GPU);
  }

  private List<String> chosen() {
    return choice().cards().stream().map(RdmaCard::name).toList();
  }

  private String problem() {
    return choice().problem().orElseThrow().message();
  }

  private void lockLimit(long bytes) throws IOException {
    Path limits = Files.createDirectories(root.resolve("proc/self")).resolve("limits");
    Files.writeString(limits, "Max locked memory    " + bytes + "    unlimited    bytes\n");
  }

  private void card(String name, String driver, String pciPath) throws IOException {
    Path device = Files.createDirectories(root.resolve("sys/devices").resolve(pciPath));
    Files.createSymbolicLink(device.resolve("driver"), Path.of(driver));
    Path card = root.resolve("sys/class/infiniband").resolve(name);
    Files.writeString(Files.createDirectories(card.resolve("ports/1")).resolve("state"), "ACTIVE");
    Files.createSymbolicLink(card.resolve("device"), device);
  }
}
