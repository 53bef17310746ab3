package dev.faro.tools.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunWarningsTest {
  @ParameterizedTest
  @CsvSource({
    "fallback.ucx, UCX did not start",
    "fallback.gpu, GPU did not start",
    "fallback.peers, between some executors",
    "fallback.shuffles, sort shuffle"
  })
  void eachFallbackGetsOneLine(String counter, String words) {
    assertThat(RunWarnings.fallbacks(Map.of(counter, 2L)))
        .singleElement()
        .asString()
        .contains(words);
    assertThat(RunWarnings.fallbacks(Map.of(counter, 0L))).isEmpty();
  }

  @Test
  void aWarningOfSeveralJvmsIsShownOnce(@TempDir Path logs) throws IOException {
    String log =
        """
        10:00:00.000 WARN org.apache.spark.SparkConf: Faro is not the author of this
        10:00:00.001 INFO dev.faro.shuffle.Routes: Faro reads by cma
        10:00:00.002 WARN dev.faro.shuffle.Fallbacks: Faro has no GPU
        """;
    Files.writeString(Files.createDirectory(logs.resolve("0")).resolve("stderr"), log);
    Files.writeString(Files.createDirectory(logs.resolve("1")).resolve("stderr"), log);
    assertThat(RunLogs.faroWarnings(logs)).containsExactly("Faro has no GPU");
  }
}
