package dev.faro.shuffle.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.NumericChars;
import net.jqwik.api.constraints.StringLength;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.ConfigEntry$;
import org.apache.spark.sql.internal.SQLConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingWarningsTest {
  private static final long GIB = 1 << 30;
  private static final String HOST = Setting.HOST_SIZE.key();

  private static SettingWarnings with(String key, String value) {
    return new SettingWarnings(new SparkConf(false).set(key, value));
  }

  @ParameterizedTest
  @CsvSource({
    "host.size, 4096, 4.0 KiB, 4096m",
    "host.size, 8, 8.0 B, 8g",
    "host.size, 512k, 512.0 KiB, 512m",
    "device.size, 2048, 2.0 KiB, 2048m",
    "managed.size, 100b, 100.0 B, 100m",
    "nic.size, 64, 64.0 B, 64k"
  })
  void aTinySize(String name, String value, String understood, String meant) {
    assertThat(with(Setting.PREFIX + name, value).ofApplication())
        .singleElement(STRING)
        .contains(name + "=" + value + " as " + understood, "mean " + meant + "?");
  }

  @ParameterizedTest
  @CsvSource({
    "500g, 500.0 GiB, 500m",
    "2t, 2.0 TiB, 2g",
    "14g, 14.0 GiB, 6g",
    "1p, 1024.0 TiB, 6g"
  })
  void moreThanTheHostHas(String value, String understood, String meant) {
    assertThat(with(HOST, value).tooLarge(16 * GIB, 4 * GIB))
        .get(STRING)
        .contains(value + " as " + understood, "only 16.0 GiB", "mean " + meant + "?");
  }

  @ParameterizedTest
  @CsvSource({
    "spark.faro.host.size, host.size",
    "spark.faro.hostSize, host.size",
    "spark.faro.trusted, trustedNetwork",
    "spark.shuffle.Faro.required, required",
    "spark.sql.shuffle.faro.enabled, enabled",
    "spark.shufle.faro.ucx.ports, ucx.ports",
    "spark.shuffle.fro.device.size, device.size",
    "spark.shuffle.farohost.size, host.size"
  })
  void aMisspeltPrefix(String key, String meant) {
    assertThat(with(key, "1").ofApplication())
        .singleElement(STRING)
        .contains("ignores " + key, "mean " + Setting.PREFIX + meant + "?");
  }

  @ParameterizedTest
  @CsvSource({
    "spark.plugins, org.apache.spark.CometPlugin, Comet",
    "spark.sql.extensions, 'a.B, org.apache.comet.CometSparkSessionExtensions', Comet",
    "spark.plugins.defaultList, org.apache.gluten.GlutenPlugin, Gluten",
    "spark.sql.extensions, org.apache.spark.sql.auron.AuronSparkSessionExtension, Auron"
  })
  void anAccelerator(String key, String classes, String name) {
    assertThat(with(key, classes).ofApplication())
        .singleElement(STRING)
        .contains(name + " in " + key, "spark.shuffle.manager");
  }

  @Test
  void anAcceleratorIsNamedOnceAndNotIfItsShuffleIsOff() {
    SparkConf conf =
        new SparkConf(false)
            .set("spark.plugins", "org.apache.spark.CometPlugin")
            .set("spark.sql.extensions", "org.apache.comet.CometSparkSessionExtensions");
    assertThat(new SettingWarnings(conf).ofApplication()).hasSize(1);

    conf.set("spark.comet.shuffle.enabled", "false");
    assertThat(new SettingWarnings(conf).ofApplication()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "spark.shuffle.faro.host.size, 0",
    "spark.shuffle.faro.host.size, 1m",
    "spark.shuffle.faro.host.size, 12g",
    "spark.shuffle.faro.host.size, 4294967296",
    "spark.shuffle.faro.nic.size, 64k",
    "spark.kubernetes.executor.volumes.hostPath.faro.mount.path, /opt/faro",
    "spark.executorEnv.FARO_HOME, /opt/faro",
    "spark.shuffle.rss.enabled, true",
    "spark.plugins, 'com.nvidia.spark.SQLPlugin,com.example.CometTrackerPlugin'"
  })
  void soundSettingsPassInSilence(String key, String value) {
    assertThat(with(key, value).ofApplication()).isEmpty();
    assertThat(with(key, value).tooLarge(16 * GIB, 4 * GIB)).isEmpty();
  }

  @Test
  void noSettingOfSparksPassesForATypo() {
    // These calls make Spark register its core and SQL settings.
    FaroConf.of(new SparkConf(false));
    SQLConf.get();

    assertThat(ConfigEntry$.MODULE$.knownConfigs().keySet())
        .hasSizeGreaterThan(500)
        .allMatch(key -> Typos.intendedKey(key).isEmpty());
  }

  @Test
  void executorsDoNotRepeatTheDriver() {
    SparkConf conf = new SparkConf(false).set(HOST, "4096").set("spark.executor.id", "3");

    assertThat(new SettingWarnings(conf).ofApplication()).isEmpty();
  }

  @Test
  void aJobIsToldOfWhatItSetsInVain() {
    Properties job = new Properties();
    job.setProperty(HOST, "1g");
    job.setProperty(Setting.ENABLED.key(), "false");
    job.setProperty("spark.job.description", "faro");
    assertThat(with(HOST, "1g").ofJob(job)).isEmpty();

    job.setProperty(HOST, "2g");
    job.setProperty("spark.shuffle.faro.enable", "false");
    List<String> warnings = with(HOST, "1g").ofJob(job);

    assertThat(warnings).hasSize(2);
    assertThat(warnings.get(0)).contains("mean " + Setting.ENABLED.key() + "?");
    assertThat(warnings.get(1)).contains("change to " + HOST);
  }

  @Property(seed = "43", tries = 500)
  void everySuggestedSizeIsAcceptedAndFitsBetter(
      @ForAll @NumericChars @StringLength(min = 1, max = 6) String number,
      @ForAll @Chars({'b', 'k', 'M', 'g', ' '}) @StringLength(max = 1) String unit) {
    SettingWarnings given = with(HOST, number + unit);

    Stream.concat(given.ofApplication().stream(), given.tooLarge(16 * GIB, 4 * GIB).stream())
        .forEach(
            warning -> {
              long meant = Setting.HOST_SIZE.parse(warning.replaceAll(".*mean (\\w+)\\?.*", "$1"));
              assertThat(meant).isGreaterThanOrEqualTo(1 << 20);
              assertThat(warning.contains("too little") || meant <= 12 * GIB).isTrue();
            });
  }
}
