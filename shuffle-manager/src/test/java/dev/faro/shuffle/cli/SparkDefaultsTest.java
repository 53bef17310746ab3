package dev.faro.shuffle.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SparkDefaultsTest {
  private static final String FILE = "spark-defaults.conf";

  @TempDir Path root;

  @Test
  void looksWhereSparkSubmitWould() throws IOException {
    Map<String, String> environment = new HashMap<>();
    assertThat(SparkDefaults.find(environment, root)).isEmpty();

    Path packaged = Files.createDirectories(root.resolve("etc/spark/conf"));
    Path wrapper = Files.createFile(directory("usr/bin").resolve("spark-submit"));
    environment.put("PATH", "/absent::" + wrapper.getParent());
    assertThat(SparkDefaults.find(environment, root)).contains(packaged.resolve(FILE));

    directory("spark/jars");
    Files.delete(wrapper);
    Files.createSymbolicLink(
        wrapper, Files.createFile(directory("spark/bin").resolve("spark-submit")));
    assertThat(SparkDefaults.find(environment, root))
        .contains(root.toRealPath().resolve("spark/conf").resolve(FILE));

    environment.put("SPARK_HOME", "/home");
    assertThat(SparkDefaults.find(environment, root)).contains(Path.of("/home/conf", FILE));

    environment.put("SPARK_CONF_DIR", "/conf");
    assertThat(SparkDefaults.find(environment, root)).contains(Path.of("/conf", FILE));
  }

  @ParameterizedTest
  @CsvSource({
    "'spark.executor.extraClassPath   /a/*:/b.jar  ', /a/*:/b.jar:/faro.jar",
    "'spark.executor.extraClassPath=/a:\\|  /b', /a:/b:/faro.jar",
    "'spark.executor.extraClassPath /old|spark.executor.extraClassPath /é', /é:/faro.jar",
    "'spark.executor.extraClassPath /faro.jar:/a', /faro.jar:/a",
    "'# spark.executor.extraClassPath /a|spark.driver.extraClassPath /b', /faro.jar",
  })
  void appendsJar(String lines, String expected) throws IOException {
    Path file = Files.writeString(root.resolve(FILE), lines.replace('|', '\n'));
    assertThat(SparkDefaults.classPathWith("/faro.jar", Optional.of(file))).isEqualTo(expected);
  }

  @Test
  void handlesMissingAndMalformedFiles() throws IOException {
    Optional<Path> file = Optional.of(root.resolve(FILE));
    assertThat(SparkDefaults.classPathWith("/faro.jar", file)).isEqualTo("/faro.jar");

    Files.writeString(file.get(), "a \\uZ");
    assertThatThrownBy(() -> SparkDefaults.classPathWith("/faro.jar", file))
        .hasMessageContainingAll(FILE, "repair it");
  }

  private Path directory(String path) throws IOException {
    return Files.createDirectories(root.resolve(path));
  }
}
