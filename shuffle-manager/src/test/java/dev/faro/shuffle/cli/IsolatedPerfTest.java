package dev.faro.shuffle.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.DiagnosedException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class IsolatedPerfTest {
  @Test
  void returnsTheChildsCauseAndRemedy() {
    List<String> absentGpu = List.of("--to", "device", "--gpu", "9999");

    assertThatThrownBy(() -> IsolatedPerf.run(absentGpu, Map.of()))
        .isInstanceOfSatisfying(
            DiagnosedException.class,
            e -> {
              assertThat(e.problem().cause()).startsWith("cannot use a GPU");
              assertThat(e.problem().remedy()).isEqualTo("try --from host --to host");
            });
  }

  @Test
  void reportsAChildThatDies() {
    // The child does not catch the exception that an unknown option causes.
    assertThatThrownBy(() -> IsolatedPerf.run(List.of("--unknown"), Map.of()))
        .hasMessage("the test crashed or hung, and ended with status 1");
  }
}
