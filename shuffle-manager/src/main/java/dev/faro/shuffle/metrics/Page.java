package dev.faro.shuffle.metrics;

import dev.faro.shuffle.config.Release;
import dev.faro.shuffle.metrics.FaroEvent.Executor;
import dev.faro.shuffle.metrics.FaroEvent.Shuffle;
import dev.faro.shuffle.metrics.FaroEvent.Warning;
import dev.faro.shuffle.metrics.Html.Cell;
import dev.faro.shuffle.metrics.Html.Column;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The body of the Faro tab. */
final class Page {
  static final String PATH = "faro";

  private static final int MOST_WARNINGS = 100;
  private static final int MOST_NAMES = 10;

  private final Html html = new Html();

  /** Starts with what the live tab and the history server's share. */
  private Page(Summary.View summary) {
    if (summary.release().isEmpty()) {
      html.paragraph("Faro " + Release.VERSION + " shows totals once a stage has ended.");
      return;
    }
    Verdict verdict = new Verdict(summary);
    verdict.totals().forEach(html::paragraph);
    verdict.changes().forEach(html::alert);
    if (verdict.changes().isEmpty()) {
      html.success(Verdict.ALL_WELL);
    }
    shuffles(summary);
    if (!summary.poolUse().isEmpty()) {
      html.heading("Pool use");
      html.chart(new PoolChart(summary.poolUse()));
    }
  }

  /** Shows the executors that are alive, by their latest reports. */
  static String ofLive(Summary.View summary, List<Report> reports, List<String> driverWarnings) {
    Page page = new Page(summary);
    if (reports.isEmpty()) {
      page.html.paragraph("No live executor has shuffled through Faro.");
    } else {
      ExecutorTables.addTo(page.html, reports.stream().map(Report::asExecutor).toList());
      ExecutorTables.addThroughput(page.html, reports);
    }
    List<Warning> warnings = new ArrayList<>();
    driverWarnings.forEach(text -> warnings.add(new Warning("driver", text)));
    for (Report report : reports) {
      report
          .warnings()
          .forEach(text -> warnings.add(new Warning(report.origin().executor(), text)));
    }
    warnings.addAll(summary.warnings());
    page.fallbacks(warnings);
    return page.html.toString();
  }

  static String ofHistory(Summary.View summary) {
    Page page = new Page(summary);
    List<Executor> executors = new ArrayList<>(summary.executors());
    executors.sort((one, other) -> ExecutorReports.AS_NUMBERS.compare(one.id(), other.id()));
    if (!executors.isEmpty()) {
      ExecutorTables.addTo(page.html, executors);
    }
    page.fallbacks(summary.warnings());
    return page.html.toString();
  }

  private void shuffles(Summary.View summary) {
    List<Shuffle> shuffles = summary.shuffles();
    Columns<Shuffle> columns = new Columns<>(shuffles, Shuffle::counters);
    columns.add("Shuffle", shuffle -> Cell.of(Integer.toString(shuffle.id())));
    columns.add("Stage", Page::stage);
    columns.add("Name", shuffle -> Cell.of(shuffle.name()));
    columns.addTiers();
    columns.addBytes("Spilled", Counter.EVICTED);
    columns.addRoutes();
    columns.addBytes("On the wire", Counter.READ_UCX, Counter.READ_SPARK, Counter.READ_FILES);
    columns.add(
        "Fetch wait",
        shuffle -> {
          long millis = Counter.READ_WAIT.in(shuffle.counters());
          return Cell.of(Units.duration(millis), millis);
        });
    columns.add("Fallback", shuffle -> Cell.of(fallback(shuffle)));
    html.table("Shuffles", columns.list(), shuffles);
    if (summary.served() + summary.leftToSort() > shuffles.size()) {
      html.paragraph("These are the latest " + shuffles.size() + ". The totals count all.");
    }
  }

  private static Cell stage(Shuffle shuffle) {
    // A relative address holds behind a proxy and in the history server too.
    return shuffle.stage() == Shuffle.NO_STAGE
        ? Cell.of("")
        : Cell.link(
            Integer.toString(shuffle.stage()),
            "../stages/stage/?id=" + shuffle.stage() + "&attempt=0");
  }

  private static String fallback(Shuffle shuffle) {
    if (!shuffle.fallback().isEmpty()) {
      return "Sort shuffle, because " + shuffle.fallback();
    }
    long failovers = Counter.FALLBACK_PEERS.in(shuffle.counters());
    return failovers == 0 ? "" : "UCX failed to a peer: " + failovers;
  }

  /** Lists each distinct warning once, with the executors that logged it. */
  private void fallbacks(List<Warning> warnings) {
    Map<String, Set<String>> where = new LinkedHashMap<>();
    for (Warning warning : warnings) {
      where.computeIfAbsent(warning.text(), first -> new LinkedHashSet<>()).add(warning.jvm());
    }
    if (where.isEmpty()) {
      html.heading("Fallbacks");
      html.paragraph("None.");
      return;
    }
    List<Column<Map.Entry<String, Set<String>>>> columns =
        List.of(
            new Column<>("Executors", row -> Cell.of(names(row.getValue()))),
            new Column<>("Reason and cure", row -> Cell.of(row.getKey())));
    html.table("Fallbacks", columns, where.entrySet().stream().limit(MOST_WARNINGS).toList());
    if (where.size() > MOST_WARNINGS) {
      html.paragraph(where.size() - MOST_WARNINGS + " more are in the executors' logs.");
    }
  }

  private static String names(Set<String> all) {
    String first = String.join(", ", all.stream().limit(MOST_NAMES).toList());
    return all.size() > MOST_NAMES ? first + " and " + (all.size() - MOST_NAMES) + " more" : first;
  }
}
