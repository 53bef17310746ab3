package dev.faro.shuffle.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.FaroShuffleManager;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the ready-made settings files and the settings page to the code. */
class ManualTest {
  static List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("../conf"))) {
      return files.toList();
    }
  }

  @ParameterizedTest
  @MethodSource("files")
  void aSettingsFileTurnsFaroOnAndItsSuggestionsAreValid(Path file) throws IOException {
    Properties properties = new Properties();
    properties.load(
        new StringReader(Files.readString(file).replaceAll("(?m)^# (spark\\.\\S+ +\\S+)$", "$1")));
    SparkConf conf = new SparkConf(false);
    properties.forEach((key, value) -> conf.set((String) key, (String) value));

    assertThat(conf.get("spark.shuffle.manager")).isEqualTo(FaroShuffleManager.class.getName());
    assertThat(FaroConf.of(conf).sortFallback()).isEmpty();
  }

  @Test
  void theSettingsPageListsEverySettingAndCounterAndNoOther() throws IOException {
    String page = Files.readString(Path.of("../docs/settings.md"));

    assertThat(firstColumn(page.substring(0, page.indexOf("Faro also honours"))))
        .map(name -> Setting.PREFIX + name)
        .containsExactlyInAnyOrderElementsOf(Setting.ALL.stream().map(Setting::key).toList());
    assertThat(firstColumn(page.substring(page.indexOf("## Counters"))))
        .containsExactlyInAnyOrderElementsOf(FaroShuffleManager.counters().keySet());
  }

  private static List<String> firstColumn(String text) {
    return Pattern.compile("(?m)^\\| (`[^|]+`) \\|")
        .matcher(text)
        .results()
        .flatMap(cell -> Stream.of(cell.group(1).replace("`", "").split(", ")))
        .toList();
  }
}
