package dev.faro.tools.demo;

import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.Caveats;
import dev.faro.tools.cluster.Contender;
import dev.faro.tools.cluster.Measurement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The demo's closing table, and what must be said beside it. */
final class Report {
  private final Map<String, Map<Contender, Measurement>> costs = new LinkedHashMap<>();
  private final Map<String, Verdict> verdicts = new LinkedHashMap<>();

  void add(String query, Contender contender, Measurement cost) {
    costs.computeIfAbsent(query, unused -> new EnumMap<>(Contender.class)).put(contender, cost);
  }

  void add(String query, Verdict verdict) {
    verdicts.put(query, verdict);
  }

  boolean allEqual() {
    return verdicts.values().stream().allMatch(Verdict::equal);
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
    verdicts.forEach(
        (query, verdict) -> {
          Measurement stock = cost(query, Contender.STOCK);
          addRow(table, query, stock, cost(query, Contender.FARO), verdict.equal());
          if (stock.shuffles() == 0) {
            notes.add(query + ": no shuffle, so Faro had nothing to do. Try GROUP BY or a join.");
          }
          if (!verdict.note().isEmpty()) {
            notes.add(query + ": " + verdict.note());
          }
        });
    if (verdicts.size() > 1) {
      addRow(table, "all", total(Contender.STOCK), total(Contender.FARO), allEqual());
    }
    notes.addAll(Caveats.of(Contender.STOCK, total(Contender.STOCK)));
    notes.addAll(Caveats.of(Contender.FARO, total(Contender.FARO)));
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
      Table table, String name, Measurement stock, Measurement faro, boolean equal) {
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

  private Measurement total(Contender contender) {
    return Measurement.sum(costs.keySet().stream().map(query -> cost(query, contender)).toList());
  }

  private Measurement cost(String query, Contender contender) {
    return Objects.requireNonNull(costs.getOrDefault(query, Map.of()).get(contender));
  }
}
