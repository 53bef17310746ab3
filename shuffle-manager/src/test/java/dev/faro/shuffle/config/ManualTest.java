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
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the ready-made settings files and the settings page to the code. */
class ManualTest {
  static List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(Path.of("../conf"))) {
      return files.filter(file -> file.toString().endsWith(".conf")).toList();
    }
  }

  @ParameterizedTest
  @MethodSource("files")
  void aSettingsFileTurnsFaroOnAndItsSuggestionsAreValid(Path file) throws IOException {
    SparkConf conf = withSuggestions(file);

    assertThat(conf.get("spark.shuffle.manager")).isEqualTo(FaroShuffleManager.class.getName());
    assertThat(FaroConf.of(conf).sortFallback()).isEmpty();
    assertThat(Setting.ALL.stream().map(Setting::key))
        .containsAll(matches("(spark\\.shuffle\\.faro(?:\\.\\w+)+)", Files.readString(file)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"yarn.conf", "kubernetes.conf"})
  void aContainersOverheadHoldsAllThatFaroMayTake(String name) throws IOException {
    SparkConf conf = withSuggestions(Path.of("../conf", name));
    conf.set("spark.master", name.equals("yarn.conf") ? "yarn" : "k8s://cluster");
    MemoryLimits limits = FaroConf.of(conf).memory();

    long tasks = conf.getLong("spark.executor.cores", 1) * (13L << 20);
    long faros = limits.hostBytes() + limits.receiveBytes() + limits.stagingBytes() + tasks;
    long sparksOwn = conf.getSizeAsBytes("spark.executor.memory") / 10;
    assertThat(limits.limitedByOverhead()).isFalse();
    assertThat(FaroConf.of(conf).shuffleService() || FaroConf.of(conf).migration())
        .as("with dynamic allocation")
        .isTrue();
    assertThat(faros + sparksOwn).isLessThan(conf.getSizeAsBytes("spark.executor.memoryOverhead"));
  }

  @Test
  void theSettingsPageGivesTheRealDefaults() throws IOException {
    String page = Files.readString(Path.of("../docs/settings.md"));
    SparkConf stated = new SparkConf(false);
    Pattern.compile("(?m)^\\| `([\\w.]+)` \\| `(\\w+)` \\|")
        .matcher(page.substring(0, page.indexOf("Faro also honours")))
        .results()
        .forEach(row -> stated.set(Setting.PREFIX + row.group(1), row.group(2)));
    SparkConf secured = new SparkConf(false).set("spark.authenticate", "true");

    assertThat(stated.getAll()).isNotEmpty();
    assertThat(FaroConf.of(stated.set("spark.authenticate", "true")))
        .isEqualTo(FaroConf.of(secured));
  }

  private static SparkConf withSuggestions(Path file) throws IOException {
    Properties properties = new Properties();
    properties.load(
        new StringReader(Files.readString(file).replaceAll("(?m)^# (spark\\.\\S+ +\\S+)$", "$1")));
    SparkConf conf = new SparkConf(false);
    properties.forEach((key, value) -> conf.set((String) key, (String) value));
    return conf;
  }

  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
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
