package dev.faro.tools.demo;

import dev.faro.tools.cli.Command;
import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.Application;
import dev.faro.tools.cluster.Arena;
import dev.faro.tools.cluster.Caveats;
import dev.faro.tools.cluster.Contender;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.cluster.Measurement;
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
  private static final List<Contender> CONTENDERS = List.of(Contender.STOCK, Contender.FARO);

  private final Arena arena;
  private final int repeats;
  private final Report report = new Report();

  private Demo(Arena arena, int repeats) {
    this.repeats = repeats;
    this.arena = arena;
  }

  public static void main(String[] args) {
    Command.exitAfter(
        "demo",
        () -> {
          DemoOptions options =
              DemoOptions.parse(List.of(args), Runtime.getRuntime().availableProcessors());
          Installation installed = Installation.fromProperties("spark.home");
          try (Arena arena = new Arena("demo", installed, options.cluster())) {
            Demo demo = new Demo(arena, options.repeats());
            if (options.source() instanceof DemoOptions.Tpch tpch) {
              demo.runTpch(TpchData.under(installed.target(), tpch.scale()), tpch.queries());
            } else if (options.source() instanceof DemoOptions.OwnFile own) {
              demo.runOwnFile(own);
            }
            System.out.println("\n" + options.cluster().describe() + "\n\n" + demo.report);
            Caveats.of(arena.get(Contender.FARO)).forEach(System.out::println);
            System.out.println("Logs: " + arena.logs());
            return demo.report.allEqual();
          }
        });
  }

  private void runTpch(TpchData data, List<Integer> numbers) throws IOException {
    data.prepare(arena);
    arena.start(CONTENDERS);
    for (Contender contender : CONTENDERS) {
      arena.get(contender).call(data::register);
    }
    List<Query> queries = new ArrayList<>();
    for (int number : numbers) {
      queries.add(new Query("q" + number, TpchQueries.sql(number)));
    }
    run(queries);
  }

  private void runOwnFile(DemoOptions.OwnFile own) throws IOException {
    UserTable table = UserTable.open(own.file(), arena.scratch());
    Query query = Query.checked("query", own.sql());
    System.err.println("Input: " + table.summary());
    arena.start(CONTENDERS);
    Application stock = arena.get(Contender.STOCK);
    System.err.println("Columns: " + stock.call(table::register));
    arena.get(Contender.FARO).call(table::register);
    run(List.of(query));
    SavedResult result = place(query, Contender.FARO);
    System.out.println(
        "\n" + stock.call(spark -> result.preview(spark, spark.sql(query.sql()).columns())));
  }

  private void run(List<Query> queries) throws IOException {
    for (int i = 0; i < queries.size(); i++) {
      Query query = queries.get(i);
      System.err.println("Warming up with " + query.name() + count(i, queries));
      for (Contender contender : arena.inTurn(i + 1)) {
        arena.get(contender).call(spark -> query.run(spark, null));
      }
    }
    for (int i = 0; i < queries.size(); i++) {
      Query query = queries.get(i);
      System.err.println("Timed " + query.name() + count(i, queries) + ": " + time(query, i));
    }
    // After all timing, and on stock, so that Faro is no judge of its own results.
    System.err.println("Comparing the results");
    for (Query query : queries) {
      SavedResult stock = place(query, Contender.STOCK);
      SavedResult faro = place(query, Contender.FARO);
      report.add(
          query.name(), arena.get(Contender.STOCK).call(spark -> stock.compare(spark, faro)));
    }
  }

  /** Adds a query's mean costs to the report, saves its last results, and returns the times. */
  private String time(Query query, int firstTurn) throws IOException {
    Map<Contender, List<Measurement>> runs = new EnumMap<>(Contender.class);
    List<String> times = new ArrayList<>();
    for (int round = 0; round < repeats; round++) {
      for (Contender contender : arena.inTurn(firstTurn + round)) {
        SavedResult place = round == repeats - 1 ? place(query, contender) : null;
        Measurement cost = arena.get(contender).call(spark -> query.run(spark, place));
        runs.computeIfAbsent(contender, unused -> new ArrayList<>()).add(cost);
        times.add(contender.label() + " " + Table.decimal(cost.wallSeconds()) + " s");
      }
    }
    runs.forEach((contender, own) -> report.add(query.name(), contender, Measurement.mean(own)));
    return String.join(", ", times);
  }

  private SavedResult place(Query query, Contender contender) {
    return new SavedResult(
        arena.scratch().resolve(query.name() + "-" + contender.label()).toString());
  }

  private static String count(int index, List<Query> queries) {
    return queries.size() == 1 ? "" : " (" + (index + 1) + " of " + queries.size() + ")";
  }
}
