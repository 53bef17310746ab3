package dev.faro.it.rapids;

import static dev.faro.it.rapids.OnGpu.FARO_EXCHANGE;
import static dev.faro.it.rapids.OnGpu.RAPIDS_EXCHANGE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.data.Percentage.withPercentage;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import dev.faro.it.rapids.PlanShapes.Shape;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every shape of plan gives Spark's result on the GPU, with AQE and without. */
class GpuPlansIT {
  private static final Map<String, String> NO_AQE = Map.of("spark.sql.adaptive.enabled", "false");

  private static RapidsCluster cluster;
  private static Application application;

  @BeforeAll
  static void start(@TempDir Path tables) {
    cluster = OnGpu.start(OnGpu.busy("gpu-plans"));
    application = cluster.application();
    String folder = tables.toString();
    application.call(driver -> PlanShapes.createTables(driver, folder));
  }

  @AfterAll
  static void stop() {
    if (cluster != null) {
      cluster.close();
    }
  }

  static List<Shape> shapes() {
    return PlanShapes.ALL;
  }

  @ParameterizedTest
  @MethodSource("shapes")
  void givesSparksResult(Shape shape) {
    Digest expected = application.call(OnGpu.under(OnGpu.STOCK, shape.query())).digest();

    for (boolean adaptive : new boolean[] {false, true}) {
      Run<Query.Result> run = application.run(shape.query(adaptive));

      assertThat(run.value().digest()).as("with AQE %s", adaptive).isEqualTo(expected);
      OnGpu.assertFarosExchanges(run);
      run.assertCounter("read.bytes.spark").isZero();
      assertThat(run.value().plan())
          .contains(FARO_EXCHANGE)
          .doesNotContain(RAPIDS_EXCHANGE, "GpuShuffleCoalesce")
          .containsPattern(adaptive ? shape.showsWithAqe() : shape.shows());
    }
  }

  @Test
  void emptyInputAndRowsWithoutColumnsGiveSparksResult() {
    for (String sql :
        List.of(
            "SELECT item, count(*) FROM sales WHERE xxhash64(id) = 1 GROUP BY item ORDER BY 2",
            "SELECT count(*) FROM (SELECT /*+ REPARTITION(4) */ * FROM sales)")) {
      Digest expected = application.call(new Query(sql, OnGpu.STOCK)).digest();

      assertThat(application.call(new Query(sql)).digest()).isEqualTo(expected);
      assertThat(application.call(new Query(sql, NO_AQE)).digest()).isEqualTo(expected);
    }
  }

  @Test
  void anExchangeThatWasPlannedForFaroAlsoRunsOnTheSortShuffle() {
    Query query = PlanShapes.ALL.get(0).query(/* adaptive= */ false);

    Run<Digest> run =
        application.run(
            driver ->
                query.run(
                    driver,
                    rows -> {
                      assertThat(rows.queryExecution().executedPlan().toString())
                          .contains(FARO_EXCHANGE);
                      return new Query("SELECT 1", OnGpu.WITHOUT_FARO)
                          .run(driver, unused -> Digest.of(rows));
                    }));

    assertThat(run.value()).isEqualTo(application.call(OnGpu.under(OnGpu.STOCK, query)).digest());
    run.assertCounter("fallback.shuffles").isPositive();
    run.assertCounter("write.bytes.device").isZero();
  }

  @Test
  void theExchangesMetricsAreThoseOfRapidsOwn() {
    Query query =
        new Query(
            "SELECT id + 1, note FROM (SELECT /*+ REPARTITION(4, id) */ * FROM sales)", NO_AQE);

    Map<String, Long> own = metrics(OnGpu.under(OnGpu.WITHOUT_FARO, query));
    Map<String, Long> faros = metrics(query);

    assertThat(faros.keySet()).isEqualTo(own.keySet());
    for (String same : List.of("numOutputRows", "numOutputBatches", "numPartitions")) {
      assertThat(faros.get(same)).as(same).isPositive().isEqualTo(own.get(same));
    }
    assertThat(faros.get("dataSize")).isCloseTo(own.get("dataSize"), withPercentage(5));
    assertThat(faros.get("dataReadSize")).isEqualTo(faros.get("dataSize"));
    assertThat(faros.get("recordsRead")).isEqualTo(faros.get("shuffleRecordsWritten"));
    assertThat(faros.get("localBytesRead") + faros.get("remoteBytesRead"))
        .isEqualTo(faros.get("shuffleBytesWritten"));
    assertThat(faros.get("rapidsShuffleReadTime")).isPositive();
  }

  /** Runs a query that is a chain of operators, and returns the metrics of its exchange. */
  private static Map<String, Long> metrics(Query query) {
    return application.call(
        driver ->
            query.run(
                driver,
                rows -> {
                  var unused = Digest.of(rows);
                  SparkPlan node = rows.queryExecution().executedPlan();
                  while (!node.nodeName().endsWith("Exchange")) {
                    node = (SparkPlan) node.getClass().getMethod("child").invoke(node);
                  }
                  Map<String, Long> values = new HashMap<>();
                  for (var each = node.metrics().iterator(); each.hasNext(); ) {
                    var metric = each.next();
                    values.put(metric._1(), metric._2().value());
                  }
                  return values;
                }));
  }
}
