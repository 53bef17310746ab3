package dev.faro.transport.library;

import static dev.faro.transport.library.LibraryChoice.BUNDLED;
import static dev.faro.transport.library.LibraryChoice.SYSTEM;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RdmaDiagnosisTest {
  private static final RdmaCard UP = new RdmaCard("mlx5_1", "mlx5_core", true);
  private static final RdmaCard DOWN = new RdmaCard("mlx5_0", "mlx5_core", false);

  @Test
  void ignoresSpareCard() {
    assertThat(RdmaDiagnosis.of(List.of(DOWN, UP), Set.of("mlx5_1"), true, BUNDLED)).isEmpty();
  }

  @Test
  void matchesTruncatedName() {
    var card = new RdmaCard("rocep129s0f0v10np0", "mlx5_core", true);
    assertThat(RdmaDiagnosis.of(List.of(card), Set.of("rocep129s0f0v10"), true, BUNDLED)).isEmpty();
  }

  @Test
  void namesOneUnusedCard() {
    var other = new RdmaCard("mlx5_10", "mlx5_core", true);
    assertThat(
            RdmaDiagnosis.of(List.of(UP, other), Set.of("mlx5_1"), true, BUNDLED)
                .orElseThrow()
                .message())
        .startsWith("UCX cannot use RDMA card mlx5_10 (mlx5_core):")
        .doesNotContain("TCP");
  }

  @Test
  void noActivePortMeansTcp() {
    assertThat(
            RdmaDiagnosis.of(List.of(DOWN), Set.of("mlx5_0"), true, BUNDLED)
                .orElseThrow()
                .message())
        .contains("mlx5_0", "TCP", "no port is active");
  }

  @Test
  void reportsMissingDeviceFiles() {
    assertThat(RdmaDiagnosis.of(List.of(UP), Set.of(), false, BUNDLED).orElseThrow().message())
        .contains("TCP", "/dev/infiniband/uverbs", "container");
  }

  @Test
  void suggestsOtherLibrary() {
    assertThat(RdmaDiagnosis.of(List.of(UP), Set.of(), true, BUNDLED).orElseThrow().message())
        .contains("TCP", "ucx.library=system");
    assertThat(RdmaDiagnosis.of(List.of(UP), Set.of(), true, SYSTEM).orElseThrow().message())
        .contains("TCP", "ucx.library=bundled");
  }
}
