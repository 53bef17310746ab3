package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.JobFailure;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;

/** A bad setting stops the start, a doubtful one gets a warning, and each says how to mend it. */
class SettingsIT {
  @OnSpark(quick = Spark.V3_5)
  void refusesABadValue(Spark spark) {
    assertRefused(spark, "host.size", "plenty", "size");
    assertRefused(spark, "device.size", "-1g", "size");
    assertRefused(spark, "required", "maybe", "true", "false");
    assertRefused(spark, "ucx.library", "newest", "auto", "bundled", "system");
  }

  @OnSpark
  void refusesAnUnknownName(Spark spark) {
    assertRefused(spark, "hots.size", "1g", "host.size");
  }

  @OnSpark(quick = Spark.V3_5)
  void warnsOfWhatWasProbablyNotMeant(Spark spark) {
    Application application =
        spark.with(
            Setup.local("doubtful")
                .faro("host.size", "500t")
                .faro("nic.size", "64")
                .set("spark.faro.required", "true")
                .set("spark.sql.extensions", "org.apache.comet.CometSparkSessionExtensions"));

    application
        .run(
            driver -> {
              driver.context().setLocalProperty("spark.shuffle.faro.ucx.ports", "1-2");
              return Pairs.digest(Pairs.mebibytes(1, 2).shuffle(driver));
            })
        .assertOnFaro();

    assertThat(String.join("\n", application.logs().warnings(Logs.DRIVER)))
        .containsOnlyOnce("host.size=500t as 500.0 TiB")
        .containsOnlyOnce("nic.size=64 as 64.0 B")
        .containsOnlyOnce("ignores spark.faro.required")
        .containsOnlyOnce("ignores the change to spark.shuffle.faro.ucx.ports")
        .containsOnlyOnce("Comet in spark.sql.extensions");
  }

  private static void assertRefused(Spark spark, String name, String value, String... accepted) {
    String setting = "spark.shuffle.faro." + name;

    Throwable failure =
        catchThrowable(() -> spark.with(Setup.local("refused").set(setting, value)));

    assertThat(failure).isInstanceOf(JobFailure.class).hasMessageContaining(setting);
    String line = failure.getMessage().lines().filter(l -> l.contains(setting)).findFirst().get();
    // Leave out the setting's name, so that no part of it can match the expected advice.
    assertThat(line.replace(setting, "")).contains(value).contains(accepted);
  }
}
