package dev.faro.it;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.it.harness.Jdk;
import dev.faro.it.harness.JobJar;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Platform;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each documented way to switch Faro on keeps the {@code extraClassPath} that a platform sets. */
class PlatformClassPathIT {
  private static final String JAR = "shuffle-manager/target/faro-shuffle.jar";

  @TempDir Path folder;

  @OnSpark(quick = Spark.V3_5)
  void theReadmesCommandKeepsIt(Spark spark) throws Exception {
    Files.createDirectories(folder.resolve(JAR).getParent());
    Files.copy(Suite.path("faro.jar"), folder.resolve(JAR));
    String command =
        Pattern.compile("(?m)^spark-submit (.*\\\\\n)*.*your-job.jar")
            .matcher(Files.readString(Suite.path("faro.readme")))
            .results()
            .map(MatchResult::group)
            .findFirst()
            .orElseThrow();

    assertRunsOnFaroWithThePlatformsJars(new Platform(spark), command);
  }

  @OnSpark(quick = {})
  void theStepsInASettingsFileKeepIt(Spark spark) throws Exception {
    Platform platform = new Platform(spark);
    Files.copy(Suite.path("faro.jar"), platform.home().resolve("jars/faro-shuffle.jar"));
    Files.write(platform.defaults(), Files.readAllBytes(conf().resolve("one-host.conf")), APPEND);

    assertRunsOnFaroWithThePlatformsJars(platform, "spark-submit your-job.jar");
  }

  @Test
  void noSettingsFileReplacesIt() throws IOException {
    try (Stream<Path> files = Files.list(conf())) {
      assertThat(files.toList())
          .isNotEmpty()
          .allSatisfy(
              file ->
                  assertThat(file).content().doesNotContain("extraClassPath", "--properties-file"));
    }
  }

  @Test
  void theDoctorsCommandKeepsIt() throws IOException {
    Files.writeString(
        folder.resolve("spark-defaults.conf"), "spark.executor.extraClassPath /platform/*\n");
    String jar = Suite.path("faro.jar").toRealPath().toString();
    // On another architecture the doctor loads no UCX, and so answers at once.
    ProcessBuilder doctor =
        new ProcessBuilder(
            Jdk.current().home() + "/bin/java",
            "-Dos.arch=unknown",
            "-jar",
            jar,
            "doctor",
            "--json");
    doctor.environment().put("SPARK_CONF_DIR", folder.toString());

    assertThat(new ObjectMapper().readTree(doctor.start().getInputStream()).get("submitArguments"))
        .map(word -> word.asText())
        .contains("spark.executor.extraClassPath=/platform/*:" + jar);
  }

  private void assertRunsOnFaroWithThePlatformsJars(Platform platform, String command)
      throws Exception {
    Pairs pairs = Pairs.mebibytes(8, 4);
    JobJar<Run<Map<String, Boolean>>> job =
        new JobJar<>(
            folder.resolve("your-job.jar"),
            driver ->
                driver.measure(
                    same -> {
                      assertThat(Platform.isOnClassPath()).as("on the driver").isTrue();
                      assertThat(Pairs.digest(pairs.shuffle(same))).isEqualTo(pairs.expected());
                      return same.onEachExecutor(Platform::isOnClassPath);
                    }));

    platform.run(command, folder);

    assertThat(job.value().value()).isEqualTo(Map.of("0", true, "1", true));
    job.value().assertFetchedByGet();
  }

  private static Path conf() {
    return Suite.path("faro.readme").resolveSibling("conf");
  }
}
