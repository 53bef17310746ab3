package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Machine;
import dev.faro.tools.cluster.Application;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.Comparison;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.cluster.ShuffleVariant;
import dev.faro.tools.tpch.TpchData;
import dev.faro.tools.tpch.TpchQueries;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Holds Faro, on two executor JVMs, to the answers that come with the generator. */
class TpchIT {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "spark.shuffle.faro.required", "true",
          "spark.sql.autoBroadcastJoinThreshold", "-1",
          // Tables this small would otherwise end in one reducer.
          "spark.sql.adaptive.coalescePartitions.enabled", "false",
          "spark.sql.shuffle.partitions", "4",
          // Runs this short are over before the optimising compiler pays.
          "spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1",
          "spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1");

  @Test
  @EnabledIfSystemProperty(
      named = "faro.long",
      matches = "true",
      disabledReason = "runs with -Plong")
  @Timeout(900)
  void everyQueryGivesTheGeneratorsAnswerByUcxGet() throws IOException {
    Installation installed = Installation.fromProperties("spark.home.3.5");
    Machine.assumeUcx();

    try (Comparison comparison =
        new Comparison("tpch-it", installed, new ClusterSpec(2, 1, 1024, SETTINGS))) {
      TpchData data = TpchData.under(installed.target(), 0.01);
      data.prepare(comparison);
      comparison.start(List.of(ShuffleVariant.FARO));
      Application faro = comparison.get(ShuffleVariant.FARO);

      SoftAssertions softly = new SoftAssertions();
      for (int query : TpchQueries.ALL) {
        softly
            .assertThat(normalised(query, faro.call(TpchQueries.job(data, query))))
            .as("query %d", query)
            .isNotEmpty()
            .isEqualTo(normalised(query, TpchQueries.answer(query)));
      }
      softly.assertAll();

      Map<String, Long> counters = faro.counters();
      assertThat(counters)
          .containsEntry("fallback.shuffles", 0L)
          .containsEntry("read.bytes.spark", 0L);
      assertThat(counters.get("read.gets")).isPositive();
      assertThat(counters.get("read.bytes.ucx")).isPositive();
    }
  }

  private static List<List<String>> normalised(int query, List<String> rows) {
    return rows.stream()
        .map(
            row -> {
              // Some of the generator's rows end in a bar.
              String[] values = row.replaceFirst("\\|$", "").split("\\|", -1);
              for (int i = 0; i < values.length; i++) {
                values[i] = normalised(values[i].strip(), places(query, i));
              }
              return List.of(values);
            })
        .toList();
  }

  private static String normalised(String value, int places) {
    return value.matches("-?[0-9]+(\\.[0-9]+)?")
        ? new BigDecimal(value).setScale(places, RoundingMode.HALF_UP).toPlainString()
        : value;
  }

  /** Spark divides to six places, which holds all else exactly; query 1's averages have two. */
  private static int places(int query, int column) {
    return query == 1 && column >= 6 ? 2 : 6;
  }
}
