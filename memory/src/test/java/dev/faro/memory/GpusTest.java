package dev.faro.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class GpusTest {
  @Test
  void findsAGpuByItsUuid() throws MemoryException {
    assertThat(Gpus.ordinalOf("GPU-B2", List.of("GPU-a1", "GPU-b2"))).isOne();
    assertThat(Gpus.ordinalOf("MIG-c3", List.of("GPU-a1"))).isZero();
    assertThatThrownBy(() -> Gpus.ordinalOf("GPU-c3", List.of("GPU-a1")))
        .hasMessageContainingAll("GPU-c3", "GPU-a1");
  }
}
