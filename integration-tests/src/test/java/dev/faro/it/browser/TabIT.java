package dev.faro.it.browser;

import static dev.faro.it.harness.Http.get;
import static dev.faro.it.harness.Http.rows;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.HistoryServer;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import java.net.URI;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;

/** The Faro tab as a browser shows it. {@code -Dfaro.tab.pdf=FILE} prints it for the manual. */
class TabIT {
  private static final Pairs PAIRS = Pairs.mebibytes(96, 4);

  @TempDir Path scratch;

  private static Setup cluster(String name) {
    return Setup.cluster(name).set("spark.ui.enabled", "true").set("spark.ui.port", "0");
  }

  @OnSpark(quick = {})
  void showsEachExecutorAndAdvisesASizeThatSuffices(Spark spark) throws Exception {
    Machine.assumeUcx();
    Chromium browser = Chromium.find(scratch);
    Application small =
        spark.with(cluster("orders").faro("host.size", "32m").faro("nic.size", "1g"));
    String ui = shuffle(small, page -> page.contains("too small"));

    String document = browser.open(ui + "/faro/");

    assertThat(document).contains(" - Faro</title>");
    assertThat(document).containsPattern("(?s)<a [^>]*href=\"/faro/\"[^>]*>\\s*Faro\\s*</a>");
    assertThat(rows(document, "pools")).hasSize(2).allMatch(row -> row.contains(" of 32.0 MiB"));
    assertThat(rows(document, "tiers")).anyMatch(row -> row.matches("\\d(\\|[\\d.]+ MiB){2}.*"));
    assertThat(rows(document, "routes")).allMatch(row -> row.matches(".* UCX .*MiB.*MiB.*"));
    assertThat(rows(document, "throughput")).hasSize(2).allMatch(row -> row.contains("iB/s"));
    assertThat(rows(document, "fallbacks"))
        .anyMatch(row -> row.matches("0, 1\\|Faro goes on without NIC memory.*nic\\.size.*"));
    String pdf = System.getProperty("faro.tab.pdf");
    if (pdf != null) {
      browser.print(ui + "/faro/", document, Path.of(pdf));
    }

    Matcher advice = Pattern.compile("spark.shuffle.faro.host.size=(\\d+)m").matcher(document);
    assertThat(advice.find()).isTrue();
    long mostWritten =
        small.call(driver -> driver.counters()).byJvm().values().stream()
            .mapToLong(jvm -> jvm.get("write.bytes.host") + jvm.get("write.bytes.disk"))
            .max()
            .orElseThrow();
    assertThat(Long.parseLong(advice.group(1)) << 20).isBetween(mostWritten, 2 * mostWritten);
  }

  @OnSpark(quick = {})
  void showsMarkupInAReasonAsText(Spark spark) throws Exception {
    Machine.assumeUcx();
    Chromium browser = Chromium.find(scratch);
    // UCX cannot start with this, and the warning quotes it.
    Application application =
        spark.with(cluster("markup").set("spark.executorEnv.UCX_TLS", "<marquee>tcp</marquee>"));
    String ui = shuffle(application, page -> page.contains("marquee"));

    String document = browser.open(ui + "/faro/");

    assertThat(document).doesNotContain("<marquee", "too small");
    assertThat(rows(document, "routes")).hasSize(2).allMatch(row -> row.contains("|no UCX|"));
    assertThat(rows(document, "fallbacks"))
        .anyMatch(row -> row.matches(".*cannot use UCX.*UCX_TLS=&lt;marquee&gt;tcp.*"));
  }

  @OnSpark(quick = {})
  void showsEachShuffleLiveAndFromHistory(Spark spark, @TempDir Path logs) throws Exception {
    Machine.assumeUcx();
    Chromium browser = Chromium.find(scratch);
    Application application =
        spark.with(
            cluster("<marquee>")
                .set("spark.eventLog.enabled", "true")
                .set("spark.eventLog.dir", logs.toString()));
    application.call(
        driver -> {
          driver.context().setJobDescription("<marquee onstart='alert(1)'>daily");
          return Pairs.digest(PAIRS.shuffle(driver));
        });
    String ui = application.call(driver -> driver.context().sc().uiWebUrl().get());
    Await.until(
        "the reducers have reported",
        () -> get(ui + "/faro/"),
        page -> page.contains("Read in place"));

    assertShowsTheShuffle(browser, ui + "/faro/");
    String id = application.stop();
    try (HistoryServer server = new HistoryServer(spark, true, logs)) {
      assertShowsTheShuffle(browser, server.uiOf(id) + "/faro/");
    }
  }

  private static void assertShowsTheShuffle(Chromium browser, String address) throws Exception {
    String document = browser.open(address);

    assertThat(document)
        .containsSubsequence(
            "served 1 shuffle", "nothing to change", "faro-shuffles", "<polyline", "faro-pools")
        .doesNotContain("<marquee onstart");
    assertThat(rows(document, "shuffles"))
        .singleElement()
        .asString()
        .contains("|&lt;marquee onstart='alert(1)'&gt;daily|96.");
    Matcher link = Pattern.compile("href=\"([^\"]*stages/stage[^\"]*)\">(\\d+)<").matcher(document);
    assertThat(link.find()).isTrue();
    String stage = URI.create(address).resolve(link.group(1).replace("&amp;", "&")).toString();
    assertThat(get(stage)).contains("Details for Stage " + link.group(2), "Shuffle Write");
  }

  /** Returns the UI's address, once both executors have reported that they have read and rest. */
  private static String shuffle(Application application, Predicate<String> ready) {
    application.call(driver -> driver.together(2).count());
    PAIRS.check(application).assertOnFaro();
    String ui = application.call(driver -> driver.context().sc().uiWebUrl().get());
    String atRest = "\\d(\\|0 B/s\\|[\\d.]+ .iB/s){2}";
    Await.until(
        "both executors have reported",
        () -> get(ui + "/faro/"),
        page ->
            ready.test(page)
                && rows(page, "throughput").stream().filter(r -> r.matches(atRest)).count() == 2);
    return ui;
  }
}
