package dev.faro.tools.demo;

import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.JobMetrics;
import dev.faro.tools.cluster.RunWarnings;
import dev.faro.tools.cluster.ShuffleVariant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The table of times that the demo prints at its end, with notes on the results. */
final class DemoReport {
  private final Map<String, Map<ShuffleVariant, JobMetrics>> metricsByQuery = new LinkedHashMap<>();
  private final Map<String, MatchResult> matchResults = new LinkedHashMap<>();

  void add(String query, ShuffleVariant variant, JobMetrics metrics) {
    metricsByQuery
        .computeIfAbsent(query, unused -> new EnumMap<>(ShuffleVariant.class))
        .put(variant, metrics);
  }

  void add(String query, MatchResult matchResult) {
    matchResults.put(query, matchResult);
  }

  boolean allEqual() {
    return matchResults.values().stream().allMatch(MatchResult::equal);
  }

  @Override
  public String toString() {
    Table table =
        new Table(
            "",
            "stock s",
            "Faro s",
            "speed-up",
            "stock bytes",
            "Faro bytes",
            "results",
            "Faro's tier",
            "Faro's route");
    List<String> notes = new ArrayList<>();
    matchResults.forEach(
        (query, matchResult) -> {
          JobMetrics stock = metrics(query, ShuffleVariant.STOCK);
          addRow(table, query, stock, metrics(query, ShuffleVariant.FARO), matchResult.equal());
          if (stock.shuffles() == 0) {
            notes.add(query + ": no shuffle, so Faro had nothing to do. Try GROUP BY or a join.");
          }
          if (!matchResult.note().isEmpty()) {
            notes.add(query + ": " + matchResult.note());
          }
        });
    if (matchResults.size() > 1) {
      addRow(table, "all", total(ShuffleVariant.STOCK), total(ShuffleVariant.FARO), allEqual());
    }
    notes.addAll(RunWarnings.of(ShuffleVariant.STOCK, total(ShuffleVariant.STOCK)));
    notes.addAll(RunWarnings.of(ShuffleVariant.FARO, total(ShuffleVariant.FARO)));
    notes.add("Stock counts shuffled bytes after compression, Faro before.");
    notes.add(
        allEqual()
            ? "The results are equal."
            : "The results DIFFER. That is a fault in Faro, unless the query depends on chance or"
                + " on the order of rows: rand, first, collect_list, LIMIT among ties, or doubles"
                + " that are rounded or nested (cast them to decimal).");
    return table + "\n" + String.join("\n", notes);
  }

  private static void addRow(
      Table table, String name, JobMetrics stock, JobMetrics faro, boolean equal) {
    table.add(
        name,
        Table.decimal(stock.wallSeconds()),
        Table.decimal(faro.wallSeconds()),
        Table.decimal(stock.wallSeconds() / faro.wallSeconds()),
        Table.bytes(stock.shuffledBytes()),
        Table.bytes(faro.shuffledBytes()),
        equal ? "equal" : "DIFFER",
        faro.tier(),
        faro.route());
  }

  private JobMetrics total(ShuffleVariant variant) {
    return JobMetrics.sum(
        metricsByQuery.keySet().stream().map(query -> metrics(query, variant)).toList());
  }

  private JobMetrics metrics(String query, ShuffleVariant variant) {
    return Objects.requireNonNull(metricsByQuery.getOrDefault(query, Map.of()).get(variant));
  }
}
