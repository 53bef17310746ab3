package dev.faro.it.rapids;

import static dev.faro.it.rapids.OnGpu.FARO_EXCHANGE;
import static dev.faro.it.rapids.OnGpu.RAPIDS_EXCHANGE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Logs;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.rapids.PlanShapes.Shape;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Faro's rule on RAPIDS' real plans, with no GPU. RAPIDS starts in the mode in which it leaves the
 * GPU alone, and a query then asks for a GPU plan, which is looked at and never run.
 */
class PlanRuleIT {
  private static final String MODE = "spark.rapids.sql.mode";
  private static final Map<String, String> GPU_PLAN =
      Map.of(MODE, "executeOnGPU", "spark.sql.adaptive.enabled", "false");

  @ParameterizedTest
  @EnumSource(names = {"V3_5_9", "V4_0"})
  void twoSettingsPutFaroIntoEveryPlan(Spark spark, @TempDir Path tables) {
    Setup setup =
        OnGpu.setup("plans")
            .set("spark.master", "local-cluster[1,1,2048]")
            .set(MODE, "explainOnly")
            .set("spark.rapids.memory.gpu.reserve", "1g");
    try (RapidsCluster cluster = RapidsCluster.submitted(spark, setup)) {
      Application application = cluster.application();
      String folder = tables.toString();
      application.call(driver -> driver.expectExecutors(1));
      // The executor first copies RAPIDS' jar and unpacks its library, 2.5 GB in all.
      application.runLong(driver -> PlanShapes.createTables(driver, folder));

      SoftAssertions softly = new SoftAssertions();
      for (Shape shape : PlanShapes.ALL) {
        softly
            .assertThat(plan(application, shape.query()))
            .as(shape.name())
            .contains(FARO_EXCHANGE)
            .containsPattern(shape.shows())
            .doesNotContain(RAPIDS_EXCHANGE, "GpuShuffleCoalesce")
            // A join would take a bare exchange for batches in host memory.
            .doesNotContainPattern(
                "GpuShuffled\\w*Join.*\\n[ :+-]*(FaroGpuExchange|ReusedExchange)");
      }
      softly.assertAll();

      checkExchangesThatAreNotFaros(application);
      checkDependencyIsBuiltAndCounted(application);
      checkExecutor(application);
      assertThat(application.logs().warnings(Logs.DRIVER)).isEmpty();
    }
  }

  private static String plan(Application application, Query query) {
    Query onGpu = OnGpu.under(GPU_PLAN, query);
    return application.call(
        driver -> onGpu.run(driver, rows -> rows.queryExecution().executedPlan().toString()));
  }

  private static void checkExchangesThatAreNotFaros(Application application) {
    Query noColumns = new Query("SELECT count(*) FROM (SELECT /*+ REPARTITION(4) */ * FROM sales)");
    assertThat(plan(application, noColumns))
        .containsPattern("(?s)FaroGpuExchange.*GpuShuffleCoalesce.*GpuColumnarExchange");
    assertThat(plan(application, OnGpu.under(OnGpu.WITHOUT_FARO, PlanShapes.ALL.get(0).query())))
        .contains(RAPIDS_EXCHANGE, "GpuShuffleCoalesce")
        .doesNotContain(FARO_EXCHANGE);

    assertThat(application.logs().infos(Logs.DRIVER))
        .satisfiesOnlyOnce(line -> assertThat(line).contains("because it has no columns"))
        .satisfiesOnlyOnce(line -> assertThat(line).contains("faro.enabled is false"))
        .satisfiesOnlyOnce(line -> assertThat(line).contains("RAPIDS left it on the CPU"));
    assertThat(application.call(Driver::counters).get("fallback.rapids")).isEqualTo(2);
  }

  /** Building the RDDs binds the partitioning and checks that the tasks can be serialized. */
  private static void checkDependencyIsBuiltAndCounted(Application application) {
    Query query =
        new Query(
            "SELECT sum(n) FROM (SELECT /*+ REPARTITION(3) */ count(*) n FROM sales GROUP BY item)",
            GPU_PLAN);
    Run<Integer> run =
        application.run(
            driver -> query.run(driver, rows -> rows.queryExecution().toRdd().getNumPartitions()));
    run.assertCounter("rapids.exchanges").isEqualTo(3);
  }

  private static void checkExecutor(Application application) {
    Map<String, Long> reserves =
        application.call(
            driver ->
                driver.onEachExecutor(
                    () -> {
                      ClassLoader tasks = Thread.currentThread().getContextClassLoader();
                      Class.forName("dev.faro.rapids.FaroGpuExchange", true, tasks);
                      return SparkEnv.get()
                          .conf()
                          .getSizeAsBytes(
                              "spark.plugins.internal.conf.com.nvidia.spark.SQLPlugin"
                                  + ".spark.rapids.memory.gpu.reserve");
                    }));
    // The user's own reserve, the device pool, and one core's receive buffers.
    assertThat(reserves.values()).containsExactly((1024L + 1024 + 48) << 20);
    assertThat(application.logs().warnings("0")).noneMatch(line -> line.contains("RAPIDS"));
  }
}
