package dev.faro.transport.library;

import static dev.faro.transport.library.LibraryChoice.AUTO;
import static dev.faro.transport.library.LibraryChoice.BUNDLED;
import static dev.faro.transport.library.LibraryChoice.SYSTEM;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadOrderTest {
  private static final Bundle BUNDLE =
      new Bundle(
          List.of(
              "core lib/libucp.so.0",
              "provider lib/libmlx5.so.1",
              "provider lib/libibverbs/libirdma-rdmav65.so"));

  private FakeHost machine;

  @BeforeEach
  void emptyMachine(@TempDir Path root) {
    machine = new FakeHost(root);
  }

  @Test
  void prefersBundleWithoutCard() throws IOException {
    machine.systemUcxWithIbModule();
    assertThat(order(AUTO)).containsExactly(BUNDLED, SYSTEM);
  }

  @Test
  void prefersSystemWithoutBundle() {
    assertThat(LoadOrder.of(AUTO, machine.host(), new Bundle(List.of()))).startsWith(SYSTEM);
  }

  @ParameterizedTest
  @ValueSource(strings = {"mlx5_core", "ice"})
  void prefersBundleForSupportedCard(String driver) throws IOException {
    machine.systemUcxWithIbModule().activeCard("rocep1s0", driver).activeCard("hfi1_0", "hfi1");
    assertThat(order(AUTO)).containsExactly(BUNDLED, SYSTEM);
  }

  @Test
  void prefersSystemForUnsupportedCard() throws IOException {
    machine.activeCard("hfi1_0", "hfi1").unpluggedCard("mlx5_0", "mlx5_core");
    machine.systemUcxWithIbModule();
    assertThat(order(AUTO)).containsExactly(SYSTEM, BUNDLED);
  }

  @Test
  void prefersBundleIfSystemLacksIb() throws IOException {
    machine.activeCard("hfi1_0", "hfi1").file("usr/lib64/libucp.so.0", "");
    assertThat(order(AUTO)).containsExactly(BUNDLED, SYSTEM);
  }

  @Test
  void obeysExplicitChoice() throws IOException {
    machine.systemUcxWithIbModule().activeCard("hfi1_0", "hfi1");
    assertThat(order(BUNDLED)).containsExactly(BUNDLED);
    assertThat(order(SYSTEM)).containsExactly(SYSTEM);
  }

  @Test
  void recognizesSoftwareDevice() throws IOException {
    machine.file("sys/class/infiniband/rxe_eth0/ports/1/state", "4: ACTIVE\n");
    assertThat(machine.host().rdmaCards()).containsExactly(new RdmaCard("rxe_eth0", "rxe", true));
  }

  private List<LibraryChoice> order(LibraryChoice choice) {
    return LoadOrder.of(choice, machine.host(), BUNDLE);
  }
}
