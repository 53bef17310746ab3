package dev.faro.it.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Distribution;
import dev.faro.it.harness.HistoryServer;
import dev.faro.it.harness.Http;
import dev.faro.it.harness.Shell;
import dev.faro.it.harness.Standalone;
import dev.faro.it.harness.Suite;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs the manual's own commands in a fresh clone, on the clusters of real distributions. */
class NewUserIT {
  private static final String READ_BY_GET = "Faro read .* by (cma|shared memory)";
  private static final List<String> ARTIFACTS =
      List.of(".jar", "-sources.jar", "-javadoc.jar", ".pom");

  @TempDir static Path home;
  private static Path clone;
  private static Path logs;

  @BeforeAll
  static void cloneAndBuild() throws IOException {
    logs = Suite.newLogFolder("new-user");
    clone = home.resolve("faro");
    shell("clone", home, "git clone \"file://$1\" faro");
    shell("build", clone, block("README.md", "mvn -DskipTests package"));
    shell("release", clone, "bin/release ../repository");
  }

  @ParameterizedTest
  @EnumSource(Distribution.class)
  void theReadmeLeadsFromAStockLogToTheHistoryServer(Distribution distribution) throws IOException {
    shell("clean", clone, "rm -rf logs");
    try (Standalone cluster = new Standalone(distribution)) {
      int port = Http.freePort();
      cluster.set("spark.history.ui.port", Integer.toString(port));

      String onStock = cluster.run(block("README.md", "mkdir"), clone);
      String advice = cluster.run(block("README.md", " advise "), clone);
      String advised = String.join("\n", matches("(?m)^ +--(jars|conf) .*\\\\$", advice));
      String onFaro =
          cluster.run(
              block("README.md", "ADVISED_LINES").replace("ADVISED_LINES \\", advised), clone);
      cluster.start(block("README.md", "HistoryServer"), clone);

      assertThat(advice).containsPattern("\n1 +orders .* \\d\\.\\d\\d to ").contains("host.size=");
      assertThat(matches("(?m)^\\|.*\\d.*", onFaro))
          .isNotEmpty()
          .isEqualTo(matches("(?m)^\\|.*\\d.*", onStock));
      assertThat(onFaro).containsPattern(READ_BY_GET).doesNotContain("to disk", "spilled");
      String id =
          matches(
                  "app-[\\d-]+",
                  Stream.of(clone.resolve("logs").toFile().list())
                      .filter(name -> !name.startsWith("."))
                      .max(String::compareTo)
                      .orElseThrow())
              .get(0);
      String tab = Http.get(HistoryServer.uiOf("http://127.0.0.1:" + port, id) + "/faro/");
      assertThat(tab)
          .containsPattern(READ_BY_GET)
          .contains("Faro " + version(), "nothing to change");
      assertThat(Http.rows(tab, "shuffles")).isNotEmpty();
    }
  }

  @ParameterizedTest
  @EnumSource(Distribution.class)
  void pySparksBuilderNeedsNoSparkSubmit(Distribution distribution, @TempDir Path folder)
      throws IOException {
    Path jar = Files.copy(artifact("repository", ".jar"), folder.resolve("faro-shuffle.jar"));
    Files.writeString(
        folder.resolve("job.py"),
        "from pyspark.sql import SparkSession\n"
            + block("README.md", "SparkSession.builder")
                .replace("/opt/faro-shuffle.jar", jar.toString())
            + "print(spark.range(0, 100000, 1, 8).repartition(8).groupBy().sum().first()[0])\n"
            + "spark.stop()\n");

    try (Standalone cluster = new Standalone(distribution)) {
      String output =
          cluster.run(
              "PYTHONPATH=$(printf %s: \"$SPARK_HOME\"/python/lib/*.zip) \"$PYSPARK_PYTHON\""
                  + " job.py",
              folder);

      assertThat(output).contains("4999950000").containsPattern(READ_BY_GET);
    }
  }

  @Test
  void sparkFourTakesTheReleaseByItsCoordinates(@TempDir Path folder) throws IOException {
    Files.copy(clone.resolve("examples/orders.py"), folder.resolve("orders.py"));
    String lines =
        block("docs/deploying.md", "--packages")
            .replace("/srv/maven", home.resolve("repository").toString())
            .replace("your-job.jar", "orders.py");

    try (Standalone cluster = new Standalone(Distribution.V4_1)) {
      // With an empty home and no default repository, only the release can be found.
      String output =
          cluster.run(
              "export SPARK_SUBMIT_OPTS=-Duser.home=$PWD DEFAULT_ARTIFACT_REPOSITORY=file://$PWD\n"
                  + lines,
              folder);

      assertThat(matches("found \\S+#\\S+", output))
          .containsExactly("found dev.faro#faro-shuffle;" + version());
      assertThat(output).containsPattern(READ_BY_GET);
    }
  }

  @Test
  void anotherCloneReleasesTheSameBytes() throws IOException {
    shell(
        "again",
        home,
        "umask 077; git clone \"file://$1\" 'an other'; TZ=Asia/Tokyo 'an other/bin/release'"
            + " 'second one'");

    for (String suffix : ARTIFACTS) {
      Path first = artifact("repository", suffix);
      assertThat(artifact("second one", suffix)).hasSameBinaryContentAs(first);
      assertThat(Path.of(first + ".sha256"))
          .hasContent(DigestUtils.sha256Hex(Files.readAllBytes(first)));
    }
    shell("refusal", clone, "if bin/release ../repository; then exit 1; fi");
    assertThat(logs.resolve("refusal.log")).content().contains("already has " + version());
    assertThat(new File(home + "/repository/dev/faro").list())
        .containsOnly("faro-parent", "faro-shuffle");
    assertThat(clone.resolve("CHANGELOG.md")).content().contains("\n## " + version() + "\n");
  }

  private static Path artifact(String repository, String suffix) throws IOException {
    return home.resolve(
        "%1$s/dev/faro/faro-shuffle/%2$s/faro-shuffle-%2$s%3$s"
            .formatted(repository, version(), suffix));
  }

  private static String version() throws IOException {
    return matches("(?<=<version>)[^<]+", Files.readString(clone.resolve("pom.xml"))).get(0);
  }

  /** Returns the first block of code on a page that has these words. */
  private static String block(String page, String words) throws IOException {
    return Pattern.compile("(?ms)^```\\w+\n(.*?)^```")
        .matcher(Files.readString(clone.resolve(page)))
        .results()
        .map(match -> match.group(1))
        .filter(code -> code.contains(words))
        .findFirst()
        .orElseThrow(() -> new AssertionError(page + " has no command with " + words));
  }

  /** The lines get the checkout's path as {@code $1}. */
  private static void shell(String step, Path folder, String lines) throws IOException {
    String checkout = Suite.path("faro.readme").getParent().toString();
    Shell.complete(
        new ProcessBuilder("bash", "-ec", lines, "bash", checkout).directory(folder.toFile()),
        logs.resolve(step + ".log"));
  }

  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(MatchResult::group).toList();
  }
}
