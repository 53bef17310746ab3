package dev.faro.shuffle.metrics;

import dev.faro.shuffle.metrics.FaroEvent.Executor;
import dev.faro.shuffle.metrics.FaroEvent.Fill;
import dev.faro.shuffle.metrics.Html.Cell;
import dev.faro.shuffle.metrics.Html.Column;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/** The tables of the Faro tab that have a row for each executor. */
final class ExecutorTables {
  private static final Fill EMPTY = new Fill(0, 0, 0);

  private ExecutorTables() {}

  static void addTo(Html html, List<Executor> executors) {
    html.table("Pools", pools(executors), executors);
    html.table("Tiers", tiers(executors), executors);
    html.table("Routes", routes(executors), executors);
  }

  static void addThroughput(Html html, List<Report> reports) {
    html.table(
        "Throughput",
        List.of(
            new Column<>("Executor", report -> Cell.of(report.origin().executor())),
            rate("Writing now", report -> report.writes().now()),
            rate("Writing at peak", report -> report.writes().peak()),
            rate("Reading now", report -> report.reads().now()),
            rate("Reading at peak", report -> report.reads().peak())),
        reports);
  }

  private static List<Column<Executor>> pools(List<Executor> executors) {
    Columns<Executor> columns = columnsOf(executors);
    columns.add("Address", executor -> Cell.of(executor.host()));
    executors.stream()
        .flatMap(executor -> executor.pools().entrySet().stream())
        .filter(pool -> pool.getValue().capBytes() > 0 || pool.getKey().equals("host"))
        .map(Map.Entry::getKey)
        .distinct()
        .forEach(name -> columns.add("In " + name + " pool", executor -> fill(executor, name)));
    columns.add(
        "On disk",
        executor -> Cell.ofBytes(executor.pools().getOrDefault("disk", EMPTY).usedBytes()));
    return columns.list();
  }

  private static Cell fill(Executor executor, String pool) {
    Fill fill = executor.pools().get(pool);
    return fill == null
        ? Cell.of("none", 0)
        : Cell.of(
            Units.size(fill.usedBytes()) + " of " + Units.size(fill.capBytes()), fill.usedBytes());
  }

  private static List<Column<Executor>> tiers(List<Executor> executors) {
    Columns<Executor> columns = columnsOf(executors);
    columns.addTiers();
    columns.addBytes("Spilled", Counter.EVICTED);
    columns.addBytes("Staged for peers", Counter.STAGED);
    columns.addBytesIfUsed("Served from NIC memory", Counter.FROM_NIC);
    return columns.list();
  }

  private static List<Column<Executor>> routes(List<Executor> executors) {
    Columns<Executor> columns = columnsOf(executors);
    columns.add("Uses", executor -> Cell.of(executor.ucx()));
    columns.addRoutes();
    columns.addCount("Gets", Counter.GETS);
    columns.addCount("Failovers", Counter.FALLBACK_PEERS);
    return columns.list();
  }

  private static Columns<Executor> columnsOf(List<Executor> executors) {
    Columns<Executor> columns = new Columns<>(executors, Executor::counters);
    columns.add("Executor", executor -> Cell.of(executor.id()));
    return columns;
  }

  private static Column<Report> rate(String head, ToLongFunction<Report> bytesPerSecond) {
    return new Column<>(
        head,
        report -> {
          long rate = bytesPerSecond.applyAsLong(report);
          return Cell.of(Units.size(rate) + "/s", rate);
        });
  }
}
