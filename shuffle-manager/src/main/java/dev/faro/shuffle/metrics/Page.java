package dev.faro.shuffle.metrics;

import dev.faro.shuffle.metrics.Html.Cell;
import dev.faro.shuffle.metrics.Html.Column;
import dev.faro.shuffle.metrics.Report.Fill;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** The body of the Faro tab. A column of hardware that no executor has used is left out. */
final class Page {
  private static final int MOST_WARNINGS = 100;
  private static final int MOST_NAMES = 10;
  private static final Column<Report> EXECUTOR = text("Executor", r -> r.origin().executor());

  private final Html html = new Html();
  private final List<Report> reports;

  private Page(List<Report> reports) {
    this.reports = reports;
  }

  static String render(List<Report> reports, List<String> driverWarnings) {
    Page page = new Page(reports);
    Advice.of(reports).forEach(page.html::alert);
    if (reports.isEmpty()) {
      page.html.paragraph("No live executor has shuffled through Faro.");
    } else {
      page.pools();
      page.tiers();
      page.routes();
      page.throughput();
    }
    page.fallbacks(driverWarnings);
    return page.html.toString();
  }

  private void pools() {
    List<Column<Report>> columns = new ArrayList<>(List.of(EXECUTOR));
    columns.add(text("Address", report -> report.origin().host()));
    reports.stream()
        .flatMap(report -> report.pools().entrySet().stream())
        .filter(pool -> pool.getValue().capBytes() > 0 || pool.getKey().equals("host"))
        .map(Map.Entry::getKey)
        .distinct()
        .forEach(name -> columns.add(pool(name)));
    columns.add(bytes("On disk", Counter.USED_DISK));
    html.table("Pools", columns, reports);
  }

  private void tiers() {
    List<Column<Report>> columns = new ArrayList<>(List.of(EXECUTOR));
    columns.add(bytes("Written to host", Counter.WRITE_HOST));
    addIfUsed(columns, "Written to device", Counter.WRITE_DEVICE);
    addIfUsed(columns, "Written to managed", Counter.WRITE_MANAGED);
    columns.add(bytes("Written to disk", Counter.WRITE_DISK));
    addIfUsed(columns, "Written for the service or migration", Counter.WRITE_FILES);
    columns.add(bytes("Moved to a slower tier", Counter.EVICTED));
    columns.add(bytes("Staged for peers", Counter.STAGED));
    addIfUsed(columns, "Served from NIC memory", Counter.FROM_NIC);
    html.table("Tiers", columns, reports);
  }

  private void routes() {
    List<Column<Report>> columns = new ArrayList<>(List.of(EXECUTOR));
    columns.add(text("Uses", report -> report.origin().ucx()));
    columns.add(bytes("Read in place", Counter.READ_LOCAL));
    addIfUsed(columns, "By cma", Counter.READ_CMA);
    addIfUsed(columns, "By shared memory", Counter.READ_SHM);
    addIfUsed(columns, "By CUDA IPC", Counter.READ_CUDA_IPC);
    addIfUsed(columns, "By RDMA", Counter.READ_RDMA);
    addIfUsed(columns, "By TCP", Counter.READ_TCP);
    addIfUsed(columns, "By another UCX transport", Counter.READ_OTHER);
    columns.add(bytes("By Spark's transport", Counter.READ_SPARK));
    addIfUsed(columns, "From files of executors that left", Counter.READ_FILES);
    columns.add(count("Gets", Counter.GETS));
    columns.add(count("Failovers", Counter.FALLBACK_PEERS));
    html.table("Routes", columns, reports);
  }

  private void throughput() {
    html.table(
        "Throughput",
        List.of(
            EXECUTOR,
            size("Writing now", report -> report.writes().now(), "/s"),
            size("Writing at peak", report -> report.writes().peak(), "/s"),
            size("Reading now", report -> report.reads().now(), "/s"),
            size("Reading at peak", report -> report.reads().peak(), "/s")),
        reports);
  }

  /** Lists each distinct warning once, with the executors that logged it. */
  private void fallbacks(List<String> driverWarnings) {
    Map<String, Set<String>> where = new LinkedHashMap<>();
    note(where, "driver", driverWarnings);
    reports.forEach(report -> note(where, report.origin().executor(), report.warnings()));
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

  private static void note(Map<String, Set<String>> where, String jvm, List<String> warnings) {
    warnings.forEach(line -> where.computeIfAbsent(line, key -> new LinkedHashSet<>()).add(jvm));
  }

  private static String names(Set<String> all) {
    String first = String.join(", ", all.stream().limit(MOST_NAMES).toList());
    return all.size() > MOST_NAMES ? first + " and " + (all.size() - MOST_NAMES) + " more" : first;
  }

  private void addIfUsed(List<Column<Report>> columns, String head, Counter counter) {
    if (reports.stream().anyMatch(report -> report.get(counter) > 0)) {
      columns.add(bytes(head, counter));
    }
  }

  private static Column<Report> pool(String name) {
    return new Column<>(
        "In " + name + " pool",
        report -> {
          Fill fill = report.pools().get(name);
          return fill == null
              ? Cell.of("none", 0)
              : Cell.of(
                  Html.size(fill.usedBytes()) + " of " + Html.size(fill.capBytes()),
                  fill.usedBytes());
        });
  }

  private static Column<Report> bytes(String head, Counter counter) {
    return size(head, report -> report.get(counter), "");
  }

  private static Column<Report> size(String head, ToLongFunction<Report> value, String suffix) {
    return new Column<>(
        head,
        report -> {
          long bytes = value.applyAsLong(report);
          return Cell.of(Html.size(bytes) + suffix, bytes);
        });
  }

  private static Column<Report> count(String head, Counter counter) {
    return text(head, report -> Long.toString(report.get(counter)));
  }

  private static Column<Report> text(String head, Function<Report, String> value) {
    return new Column<>(head, report -> Cell.of(value.apply(report)));
  }
}
