package dev.faro.transport.library;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UcxVersionTest {
  @ParameterizedTest
  @CsvSource({
    "13, 1, 11080, true",
    "13, 1, 12060, false",
    "14, 0, 12000, false",
    "14, 1, 12060, true",
    "19, 0, 13000, false",
    "19, 1, 13000, true",
    "22, 0, 13000, true"
  })
  void checksCudaVersion(int minor, int patch, int cuda, boolean fits) {
    assertThat(new UcxVersion(1, minor, patch).cudaMismatch(cuda).isEmpty()).isEqualTo(fits);
  }
}
