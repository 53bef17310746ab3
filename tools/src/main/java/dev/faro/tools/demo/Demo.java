package dev.faro.tools.demo;

import dev.faro.tools.cli.Command;
import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.Application;
import dev.faro.tools.cluster.Comparison;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.cluster.JobMetrics;
import dev.faro.tools.cluster.RunWarnings;
import dev.faro.tools.cluster.ShuffleVariant;
import dev.faro.tools.input.UserTable;
import dev.faro.tools.tpch.TpchData;
import dev.faro.tools.tpch.TpchQueries;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The program behind {@code bin/demo}. Progress goes to standard error, results to the output. */
public final class Demo {
  private static final List<ShuffleVariant> VARIANTS =
      List.of(ShuffleVariant.STOCK, ShuffleVariant.FARO);

  private final Comparison comparison;
  private final int repeats;
  private final DemoReport report = new DemoReport();

  private Demo(Comparison comparison, int repeats) {
    this.repeats = repeats;
    this.comparison = comparison;
  }

  public static void main(String[] args) {
    Command.exitAfter(
        "demo",
        () -> {
          DemoOptions options =
              DemoOptions.parse(List.of(args), Runtime.getRuntime().availableProcessors());
          Installation installed = Installation.fromProperties("spark.home");
          try (Comparison comparison = new Comparison("demo", installed, options.cluster())) {
            Demo demo = new Demo(comparison, options.repeats());
            if (options.source() instanceof DemoOptions.Tpch tpch) {
              demo.runTpch(TpchData.under(installed.target(), tpch.scale()), tpch.queries());
            } else if (options.source() instanceof DemoOptions.OwnFile own) {
              demo.runOwnFile(own);
            }
            System.out.println("\n" + options.cluster().describe() + "\n\n" + demo.report);
            RunWarnings.of(comparison.get(ShuffleVariant.FARO)).forEach(System.out::println);
            System.out.println("Logs: " + comparison.logs());
            return demo.report.allEqual();
          }
        });
  }

  private void runTpch(TpchData data, List<Integer> numbers) throws IOException {
    data.prepare(comparison);
    comparison.start(VARIANTS);
    for (ShuffleVariant variant : VARIANTS) {
      comparison.get(variant).call(data::register);
    }
    List<Query> queries = new ArrayList<>();
    for (int number : numbers) {
      queries.add(new Query("q" + number, TpchQueries.sql(number)));
    }
    run(queries);
  }

  private void runOwnFile(DemoOptions.OwnFile own) throws IOException {
    UserTable table = UserTable.open(own.file(), comparison.scratch());
    Query query = Query.checked("query", own.sql());
    System.err.println("Input: " + table.summary());
    comparison.start(VARIANTS);
    Application stock = comparison.get(ShuffleVariant.STOCK);
    System.err.println("Columns: " + stock.call(table::register));
    comparison.get(ShuffleVariant.FARO).call(table::register);
    run(List.of(query));
    SavedResult result = savedResult(query, ShuffleVariant.FARO);
    System.out.println(
        "\n" + stock.call(spark -> result.preview(spark, spark.sql(query.sql()).columns())));
  }

  private void run(List<Query> queries) throws IOException {
    for (int i = 0; i < queries.size(); i++) {
      Query query = queries.get(i);
      System.err.println("Warming up with " + query.name() + count(i, queries));
      for (ShuffleVariant variant : comparison.runOrder(i + 1)) {
        comparison.get(variant).call(spark -> query.run(spark, null));
      }
    }
    for (int i = 0; i < queries.size(); i++) {
      Query query = queries.get(i);
      System.err.println("Timed " + query.name() + count(i, queries) + ": " + time(query, i));
    }
    // Compare after all timing, and on the sort shuffle, so that Faro does not check itself.
    System.err.println("Comparing the results");
    for (Query query : queries) {
      SavedResult stock = savedResult(query, ShuffleVariant.STOCK);
      SavedResult faro = savedResult(query, ShuffleVariant.FARO);
      report.add(
          query.name(),
          comparison.get(ShuffleVariant.STOCK).call(spark -> stock.compare(spark, faro)));
    }
  }

  /** Adds a query's mean metrics to the report, saves its last results, and returns the times. */
  private String time(Query query, int firstTurn) throws IOException {
    Map<ShuffleVariant, List<JobMetrics>> runs = new EnumMap<>(ShuffleVariant.class);
    List<String> times = new ArrayList<>();
    for (int round = 0; round < repeats; round++) {
      for (ShuffleVariant variant : comparison.runOrder(firstTurn + round)) {
        SavedResult output = round == repeats - 1 ? savedResult(query, variant) : null;
        JobMetrics metrics = comparison.get(variant).call(spark -> query.run(spark, output));
        runs.computeIfAbsent(variant, unused -> new ArrayList<>()).add(metrics);
        times.add(variant.label() + " " + Table.decimal(metrics.wallSeconds()) + " s");
      }
    }
    runs.forEach((variant, own) -> report.add(query.name(), variant, JobMetrics.mean(own)));
    return String.join(", ", times);
  }

  private SavedResult savedResult(Query query, ShuffleVariant variant) {
    return new SavedResult(
        comparison.scratch().resolve(query.name() + "-" + variant.label()).toString());
  }

  private static String count(int index, List<Query> queries) {
    return queries.size() == 1 ? "" : " (" + (index + 1) + " of " + queries.size() + ")";
  }
}
