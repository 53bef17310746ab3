package dev.faro.it;

import static dev.faro.it.harness.Http.get;
import static dev.faro.it.harness.Http.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.faro.it.harness.Application;
import dev.faro.it.harness.Counters;
import dev.faro.it.harness.HistoryServer;
import dev.faro.it.harness.Jdk;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What Faro writes to the event log, and what the history server and {@code advise} make of it. */
class EventLogIT {
  private static final Pairs PAIRS = Pairs.mebibytes(96, 4);
  private static final ObjectMapper JSON = new ObjectMapper();

  @TempDir Path logs;
  @TempDir Path scratch;

  private record Outcome(int status, String output, String errors) {}

  private record Finished(String id, Counters counters, List<String> driverLines) {}

  private Setup logged(String name) {
    return Setup.cluster(name)
        .set("spark.eventLog.enabled", "true")
        .set("spark.eventLog.dir", logs.toString());
  }

  /** Runs a shuffle that outgrows its pool, and one that is left to the sort shuffle. */
  private Finished runOnFaro(Spark spark) {
    Machine.assumeUcx();
    Application application =
        spark.with(
            logged("orders")
                .faro("host.size", "32m")
                .set("spark.eventLog.compress", "false")
                .set("spark.eventLog.rolling.enabled", "false"));
    Counters counters =
        application
            .run(
                driver -> {
                  driver.context().setJobDescription("<b>daily</b>");
                  return Pairs.digest(PAIRS.shuffle(driver));
                })
            .counters();
    application.call(
        driver -> {
          driver.context().setLocalProperty("spark.shuffle.faro.enabled", "false");
          Pairs.digest(Pairs.mebibytes(1, 2).shuffle(driver));
          driver.context().setLocalProperty("spark.shuffle.faro.enabled", null);
          return null;
        });
    String id = application.stop();
    List<String> lines = new ArrayList<>(application.logs().infos(Logs.DRIVER));
    lines.addAll(application.logs().warnings(Logs.DRIVER));
    return new Finished(id, counters, lines);
  }

  @OnSpark(quick = Spark.V4_3)
  void theRecordMatchesTheCountersEverywhereThatItIsShown(Spark spark) throws IOException {
    Finished run = runOnFaro(spark);

    Map<String, Long> recorded = new HashMap<>();
    for (String line : Files.readAllLines(logs.resolve(run.id))) {
      for (JsonNode shuffle : JSON.readTree(line).path("shuffles")) {
        shuffle
            .get("counters")
            .properties()
            .forEach(count -> recorded.merge(count.getKey(), count.getValue().asLong(), Long::sum));
      }
    }
    assertThat(recorded)
        .containsKeys("write.bytes.host", "write.bytes.disk", "read.bytes.ucx", "read.bytes.local");
    // An executor may serve its peers after its own last task has reported.
    recorded.remove("serve.bytes.staged");
    recorded.forEach((name, sum) -> run.counters.assertCounter(name).isEqualTo(sum));

    JsonNode advice =
        JSON.readTree(advise(spark, "--json", logs.toString()).output).at("/applications/0");
    List<String> sentences = new ArrayList<>();
    advice.get("notes").forEach(note -> sentences.add(note.asText()));
    assertThat(advice.get("verdict").asText()).isEqualTo("on Faro");
    assertThat(String.join("\n", sentences))
        .containsPattern("Faro \\S+ served 1 shuffle, and wrote .* to host memory, .* to disk")
        .containsPattern("Faro read .* in place, .* by (cma|shared memory)")
        .contains("host pool is too small", "left 1 shuffle to the sort shuffle, because");
    assertThat(run.driverLines).containsAll(sentences);

    try (HistoryServer server = new HistoryServer(spark, true, logs)) {
      String ui = server.uiOf(run.id);
      assertThat(get(ui + "/jobs/")).contains("/history/" + run.id + "/faro/");
      assertShowsTheRun(get(ui + "/faro/"));
    }
  }

  private static void assertShowsTheRun(String tab) {
    assertThat(tab)
        .containsSubsequence(
            "served 1 shuffle", "too small", "faro-shuffles", "faro-chart", "faro-pools");
    assertThat(rows(tab, "shuffles"))
        .satisfiesExactly(
            first -> assertThat(first).matches("0\\|\\d+\\|&lt;b&gt;daily&lt;/b&gt;\\|.* MiB.*"),
            second -> assertThat(second).contains("Sort shuffle, because"));
    assertThat(rows(tab, "pools")).isNotEmpty().allMatch(row -> row.contains(" of 32.0 MiB"));
  }

  @OnSpark(quick = {})
  void aHistoryServerOpensTheLogWithoutTheJarAndKeepsTheTabOnDisk(Spark spark) throws IOException {
    String id = runOnFaro(spark).id;

    try (HistoryServer server = new HistoryServer(spark, false, logs)) {
      String ui = server.uiOf(id);
      // The last job comes after Faro's events, so the server has read on past them.
      String api = ui.replace("/history/", "/api/v1/applications/");
      long jobs =
          Files.readAllLines(logs.resolve(id)).stream()
              .filter(line -> line.contains("SparkListenerJobEnd"))
              .count();
      assertThat(JSON.readTree(get(api + "/jobs?status=succeeded"))).hasSize((int) jobs);
      assertThat(get(ui + "/jobs/")).doesNotContain("/faro/\"");
    }
    for (int start = 0; start < 2; start++) {
      try (HistoryServer server =
          new HistoryServer(spark, true, logs, "spark.history.store.path=" + scratch)) {
        assertShowsTheRun(get(server.uiOf(id) + "/faro/"));
      }
    }
  }

  @OnSpark(quick = {})
  void theSizeAdvisedFromStocksLogAvoidsTheDisk(Spark spark) throws IOException {
    String query =
        "SELECT sum(hash(*)) FROM (SELECT /*+ REPARTITION(50) */ id, id % 7, string(id) FROM"
            + " range(0, 2000000, 1, 20))";
    Application stock =
        spark.with(
            logged("stock")
                .set("spark.shuffle.manager", "sort")
                .set("spark.eventLog.rolling.enabled", "true")
                .set("spark.eventLog.compress", "true"));
    long expected = stock.call(driver -> driver.session().sql(query).first().getLong(0));
    stock.stop();
    Files.writeString(logs.resolve("notes.txt"), "no log");

    // The other Spark's jars read it.
    Outcome outcome =
        advise(spark == Spark.V3_5 ? Spark.V4_3 : Spark.V3_5, logs.toString(), "--json");

    assertThat(outcome.status).isOne();
    assertThat(outcome.errors.lines().filter(line -> !line.contains("so far")))
        .singleElement()
        .asString()
        .contains("notes.txt is no Spark event log");
    JsonNode advice = JSON.readTree(outcome.output).at("/applications/0");
    assertThat(advice.get("notes").toString()).doesNotContain("The log");
    String size = advice.at("/settings/spark.shuffle.faro.host.size").asText();
    var run =
        spark
            .with(Setup.cluster("advised").faro("host.size", size))
            .run(driver -> driver.session().sql(query).first().getLong(0));
    assertThat(run.value()).isEqualTo(expected);
    run.assertOnFaro();
    run.assertCounter("write.bytes.disk").isZero();
    run.assertCounter("evict.bytes").isZero();
    assertThat(Long.parseLong(size.replace("m", "")) << 20)
        .isLessThan(run.counters().get("write.bytes.host") * 3 / 2);
  }

  @OnSpark(quick = {})
  void adviseReadsAGibibyteInHalfAsMuchHeap(Spark spark) throws IOException {
    Application stock =
        spark.with(
            logged("large")
                .set("spark.shuffle.manager", "sort")
                .set("spark.eventLog.compress", "false")
                .set("spark.eventLog.rolling.enabled", "false"));
    stock.call(driver -> Pairs.digest(PAIRS.shuffle(driver)));
    Path small = logs.resolve(stock.stop());
    List<String> lines = Files.readAllLines(small);
    List<String> jobs =
        lines.stream()
            .filter(line -> line.matches("\\{\"Event\":\"SparkListener(Job|Stage|Task).*"))
            .toList();
    Path large = scratch.resolve("large");
    long copies = (768L << 20) / String.join("", jobs).length() + 1;
    try (Writer out = Files.newBufferedWriter(large)) {
      out.append(lines.get(0)).append("\n{\"Event\":\"Plan\",\"text\":\"");
      String mebibyte = "x".repeat(1 << 20);
      for (int i = 0; i < 256; i++) {
        out.append(mebibyte);
      }
      out.append("\"}\n");
      for (long copy = 0; copy < copies; copy++) {
        out.append(String.join("\n", jobs).replaceAll("\"Job ID\":", "$0" + (copy + 1)))
            .append('\n');
      }
    }

    Outcome outcome = advise(spark, "--json", large.toString(), small.toString());

    assertThat(outcome.status).as(outcome.errors).isZero();
    List<Long> millis =
        JSON.readTree(outcome.output).findValues("taskMillis").stream()
            .map(JsonNode::asLong)
            .sorted()
            .toList();
    assertThat(millis.get(1)).isPositive().isEqualTo(copies * millis.get(0));
  }

  @Test
  void adviseSaysWhatItLacks() throws IOException {
    assertThat(run(scratch, "advise", "log").errors)
        .hasLineCount(1)
        .contains("SPARK_HOME is " + scratch);
    assertThat(run(scratch, "advise").errors).hasLineCount(1).contains("needs an event log");
    assertThat(run(scratch, "advise", "--xml", "log").status).isEqualTo(2);
  }

  private Outcome advise(Spark spark, String... arguments) throws IOException {
    List<String> words = new ArrayList<>(List.of("advise"));
    words.addAll(List.of(arguments));
    return run(spark.jars().getParent(), words.toArray(String[]::new));
  }

  private Outcome run(Path sparkHome, String... arguments) throws IOException {
    List<String> words =
        new ArrayList<>(
            List.of(
                Jdk.current().tool("java"), "-Xmx512m", "-jar", Suite.path("faro.jar").toString()));
    words.addAll(List.of(arguments));
    Path errors = Files.createTempFile(scratch, "errors", "");
    ProcessBuilder command = new ProcessBuilder(words).redirectError(errors.toFile());
    command.environment().put("SPARK_HOME", sparkHome.toString());
    Process process = command.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Outcome(process.onExit().join().exitValue(), output, Files.readString(errors));
  }
}
