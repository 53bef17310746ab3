package dev.faro.tools.tpch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.tools.cluster.Job;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.IntStream;

/** The 22 queries that come with the generator, in Spark's dialect. */
public final class TpchQueries {
  public static final List<Integer> ALL = IntStream.rangeClosed(1, 22).boxed().toList();

  private TpchQueries() {}

  public static String sql(int number) throws IOException {
    return String.join("\n", lines("q" + number + ".sql"))
        .replaceAll("decimal '([0-9.]+)'", "$1")
        .replaceAll("(?s)CREATE OR REPLACE VIEW (\\w+) AS(.*?);", "WITH $1 AS ($2)")
        .replace(";", "");
  }

  /** Returns the generator's answer at scale 0.01: a line a row, with bars between the values. */
  public static List<String> answer(int number) throws IOException {
    return lines("q" + number + ".result");
  }

  /** Returns a job that answers a query from these tables, in the form of {@link #answer}. */
  public static Job<List<String>> job(TpchData data, int number) {
    return spark -> {
      if (!spark.catalog().tableExists("lineitem")) {
        data.register(spark);
      }
      return spark.sql(sql(number)).collectAsList().stream().map(row -> row.mkString("|")).toList();
    };
  }

  private static List<String> lines(String name) throws IOException {
    try (InputStream text = TpchTable.class.getResourceAsStream("queries/" + name)) {
      return new String(text.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> !line.startsWith("--") && !line.isBlank())
          .toList();
    }
  }
}
