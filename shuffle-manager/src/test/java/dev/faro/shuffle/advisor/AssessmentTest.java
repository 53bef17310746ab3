package dev.faro.shuffle.advisor;

import static dev.faro.shuffle.advisor.FakeLog.MIB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import dev.faro.shuffle.advisor.Assessment.Verdict;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.Setting;
import java.io.IOException;
import java.nio.file.Path;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AssessmentTest {
  private static final String HOST_SIZE = Setting.HOST_SIZE.key();

  @TempDir Path folder;

  @Test
  void ranksByTheTimeSavedAndSaysWhoGainsNothing() throws IOException {
    new FakeLog("scan").stage(1, 0, 0).writeTo(folder.resolve("a"));
    FakeLog.shuffling("short").writeTo(folder.resolve("b"));
    new FakeLog("light").stage(1, 20, MIB).writeTo(folder.resolve("c"));
    new FakeLog("long")
        .stage(1, 3_000, MIB)
        .stage(2, 3_000, MIB)
        .stage(3, 3_000, MIB)
        .writeTo(folder.resolve("d"));

    Ranking ranking = FakeLog.rank(folder);

    assertThat(ranking.applications())
        .extracting(Assessment::name)
        .containsExactly("long", "short", "scan", "light");
    assertThat(ranking.toText())
        .containsPattern("\n1 +long +30.0 s +\\d\\d% +1\\.\\d\\d to \\d\\.\\d\\d ")
        .containsPattern("\n3 +scan +10.0 s +0% +gains nothing\n")
        .contains(
            "It would gain nothing: it shuffles nothing.", "It would gain nothing: too little");
    assertThat(ranking.applications().get(2).submitArguments()).isEmpty();
  }

  @Test
  void sizesThePoolForAllShufflesOfTheLargestQuery() throws IOException {
    FakeLog log =
        new FakeLog("joins")
            .stage(1, 4_000, 300 * MIB)
            .stage(2, 4_000, 256 * MIB)
            .stage(2, 4_000, 256 * MIB);

    assertThat(log.assessIn(folder).settings()).containsOnlyKeys(HOST_SIZE).containsValue("640m");
  }

  @ParameterizedTest
  @CsvSource({"yarn, 1, 1g", "yarn, 8, 30g", "k8s://cluster, 4, 8g"})
  void theAdvisedOverheadLetsAContainerHaveTheAdvisedPool(String master, String cores, String heap)
      throws IOException {
    SparkConf conf =
        new SparkConf(false)
            .set("spark.master", master)
            .set("spark.executor.cores", cores)
            .set("spark.executor.memory", heap);
    FakeLog log = new FakeLog("orders").stage(1, 4_000, 1024 * MIB);
    for (scala.Tuple2<String, String> setting : conf.getAll()) {
      log.set(setting._1(), setting._2());
    }

    log.assessIn(folder).settings().forEach(conf::set);

    assertThat(FaroConf.of(conf).memory().hostBytes()).isEqualTo(1280 * MIB);
    assertThat(FaroConf.of(conf.remove(Assessment.OVERHEAD)).memory().hostBytes())
        .isLessThan(1280 * MIB);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.shuffle.push.enabled, true, spark.shuffle.push.enabled",
    "spark.shuffle.sort.io.plugin.class, com.example.Storage, spark.shuffle.sort.io.plugin.class",
    "spark.shuffle.manager, org.apache.spark.shuffle.celeborn.SparkShuffleManager, celeborn",
    "spark.plugins, org.apache.spark.CometPlugin, Comet",
    "spark.shuffle.faro.host.sise, 1g, sise",
    "spark.network.timeout, soon, soon"
  })
  void namesTheSettingThatRulesFaroOut(String key, String value, String named) throws IOException {
    Assessment advice = FakeLog.shuffling("orders").set(key, value).assessIn(folder);

    assertThat(advice.verdict()).isEqualTo(Verdict.RULED_OUT);
    assertThat(advice.notes()).singleElement(STRING).contains(named);
    assertThat(advice.gain()).isNull();
    assertThat(advice.submitArguments()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "3.4.4, 17.0.1, RULED_OUT",
    "3.5.1, 1.8.0_402 (Temurin), RULED_OUT",
    "3.5.1, 11.0.2, RULED_OUT",
    "4.30.0, 21, RULED_OUT",
    "3.5.5-amzn-0, 17, GAINS",
    "4.3.0, 25 (Oracle), GAINS"
  })
  void knowsTheSupportedVersions(String spark, String java, Verdict verdict) throws IOException {
    assertThat(FakeLog.shuffling("orders").on(spark, java).assessIn(folder).verdict())
        .isEqualTo(verdict);
  }

  @Test
  void givesRapidsADevicePoolInPlaceOfItsOwnManager() throws IOException {
    Assessment advice =
        FakeLog.shuffling("gpu")
            .set("spark.plugins", "com.nvidia.spark.SQLPlugin")
            .set("spark.shuffle.manager", "com.nvidia.spark.rapids.spark401.RapidsShuffleManager")
            .set("spark.authenticate", "true")
            .assessIn(folder);

    assertThat(advice.submitArguments()).contains("spark.shuffle.faro.device.size=80m");
    assertThat(String.join("\n", advice.notes())).contains("RAPIDS", "spark.authenticate");
  }

  @Test
  void saysWhereTheLinesCannotBePastedAsTheyAre() throws IOException {
    Assessment advice =
        new FakeLog("huge")
            .stage(1, 4_000, 200 * 1024 * MIB)
            .on("3.5.5", "17")
            .set("spark.executor.memory", "16g")
            .set("spark.executor.extraClassPath", "*********(redacted)")
            .assessIn(folder);

    assertThat(String.join("\n", advice.notes()))
        .contains("250g beside a heap of 16g", "on every host", "hides");
    assertThat(advice.submitArguments()).noneMatch(word -> word.contains("redacted"));
  }

  @Test
  void textFromALogStaysText() throws IOException {
    FakeLog.shuffling("a\033[2J\n   --conf x=y")
        .on("3.5.5", "17")
        .set("spark.executor.extraClassPath", "/lib/*:$(reboot)'")
        .writeTo(folder.resolve("log"));

    assertThat(FakeLog.rank(folder).toText())
        .contains("1. a?[2J?   --conf x=y, from ")
        .contains(
            "--conf 'spark.executor.extraClassPath=/lib/*:$(reboot)'\\'':/opt/faro.jar' \\\n");
  }

  @Test
  void aWaitForOtherHostsShrinksOnlyAsTheBytesDo() {
    TaskTotals waiting = new TaskTotals(1000, 0, 900, 0, 0, 0, MIB, 1, 1, 1);

    assertThat(CostModel.of(waiting, false, false, false).savedMillis()).isGreaterThan(600);
    assertThat(CostModel.of(waiting, true, true, false).savedMillis()).isBetween(300.0, 500.0);
    assertThat(CostModel.of(waiting, true, false, false).savedMillis()).isZero();
    TaskTotals briefly = new TaskTotals(1000, 0, 300, 0, 0, 0, MIB, 1, 1, 1);
    assertThat(CostModel.of(briefly, true, false, false).savedMillis()).isLessThan(10);
  }

  @Property(tries = 500, seed = "3")
  void theRangeIsNoWiderThanAQuarterEitherWay(
      @ForAll @IntRange(min = 1) int taskMillis,
      @ForAll @IntRange int writeMillis,
      @ForAll @IntRange int waitMillis,
      @ForAll @LongRange(max = 1L << 50) long count,
      @ForAll boolean acrossHosts) {
    TaskTotals stage =
        new TaskTotals(
            taskMillis, writeMillis, waitMillis, count, count, 0, count, count, count, count);

    CostModel.Estimate estimate = CostModel.of(stage, acrossHosts, true, false);
    Gain gain = Gain.of(taskMillis, estimate.savedMillis());

    assertThat(estimate.savedMillis()).isBetween(0.0, estimate.shuffleMillis());
    assertThat(estimate.shuffleMillis()).isLessThanOrEqualTo(taskMillis);
    assertThat(gain.expected()).isBetween(1.0, 10.0);
    assertThat(gain.low()).isBetween(0.75 * gain.expected(), gain.expected());
    assertThat(gain.high()).isBetween(gain.expected(), 1.25 * gain.expected());
  }
}
