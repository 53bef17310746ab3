package dev.faro.tools.demo;

import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.RapidsSpec;
import dev.faro.tools.tpch.TpchQueries;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The options of {@code bin/demo}. Their help text is in that script. */
record DemoOptions(ClusterSpec cluster, Source source, int repeats) {
  /** The data and the queries to run. */
  sealed interface Source {}

  record Tpch(double scale, List<Integer> queries) implements Source {}

  record OwnFile(Path file, String sql) implements Source {}

  private static final Map<String, String> DEFAULTS =
      Map.of(
          // Tables as small as a demo's would be broadcast, where real ones are shuffled.
          "spark.sql.autoBroadcastJoinThreshold", "-1",
          // ANSI mode is Spark 4's default. Without it, a sum over text is silently null.
          "spark.sql.ansi.enabled", "true");

  static DemoOptions parse(List<String> words, int machineCores) {
    Arguments arguments =
        new Arguments(
            words,
            ClusterSpec.optionsAnd(
                "--scale",
                "--queries",
                "--input",
                "--sql",
                "--repeats",
                "--rapids",
                "--gpu-memory"),
            Set.of());
    return new DemoOptions(
        RapidsSpec.addTo(ClusterSpec.parse(arguments, 2, machineCores, DEFAULTS), arguments, 2),
        source(arguments),
        arguments.count("--repeats", 1, 2));
  }

  private static Source source(Arguments arguments) {
    if (!arguments.has("--input") && !arguments.has("--sql")) {
      return new Tpch(
          scale(arguments.text("--scale").orElse("0.1")),
          queries(arguments.text("--queries").orElse("9,18,21")));
    }
    if (arguments.has("--scale") || arguments.has("--queries")) {
      throw new CommandException("--scale and --queries are for TPC-H, not for --input");
    }
    String file = arguments.text("--input").orElse("");
    String sql = arguments.text("--sql").orElse("");
    if (file.isEmpty() || sql.isBlank()) {
      throw new CommandException(
          "--input and --sql go together, as in --input FILE --sql 'SELECT DISTINCT * FROM input'");
    }
    return new OwnFile(Path.of(file), sql);
  }

  private static double scale(String text) {
    if (!text.matches("[0-9]{1,5}|[0-9]{0,5}\\.[0-9]+") || Double.parseDouble(text) < 0.001) {
      throw Arguments.rejected("--scale", text, "a number from 0.001 to 99999");
    }
    return Double.parseDouble(text);
  }

  private static List<Integer> queries(String text) {
    if (text.equals("all")) {
      return TpchQueries.ALL;
    }
    List<String> numbers = Arrays.asList(text.strip().split("\\s*,\\s*", -1));
    if (!numbers.stream().allMatch(number -> number.matches("[1-9]|1[0-9]|2[0-2]"))) {
      throw Arguments.rejected("--queries", text, "all, or numbers from 1 to 22 such as 3,9,21");
    }
    return numbers.stream().map(Integer::valueOf).distinct().toList();
  }
}
