package dev.faro.it.rapids;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Query;
import dev.faro.it.harness.RapidsCluster;
import dev.faro.it.harness.Run;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.Comparison;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.tpch.TpchData;
import dev.faro.tools.tpch.TpchQueries;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** All 22 TPC-H queries on the GPU, with every value compared with Spark's on the CPU. */
class GpuTpchIT {
  private static final double SCALE = 0.1;

  @ParameterizedTest(name = "broadcast threshold {0}")
  @ValueSource(strings = {"10m", "-1"})
  void everyValueIsSparks(String broadcastThreshold) throws IOException {
    Map<String, String> settings =
        Map.of("spark.sql.autoBroadcastJoinThreshold", broadcastThreshold);
    try (RapidsCluster cluster = OnGpu.start(OnGpu.busy("gpu-tpch"))) {
      Application application = cluster.application();
      register(application, tables());
      List<Query> queries = new ArrayList<>();
      for (int number : TpchQueries.ALL) {
        queries.add(new Query(TpchQueries.sql(number), settings));
      }
      List<Query> onCpu = queries.stream().map(query -> OnGpu.under(OnGpu.STOCK, query)).toList();

      Run<List<List<String>>> run = answers(application, queries);

      List<List<String>> expected = answers(application, onCpu).value();
      for (int i = 0; i < expected.size(); i++) {
        assertThat(run.value().get(i))
            .as("query %d", i + 1)
            .isNotEmpty()
            .isEqualTo(expected.get(i));
      }
      OnGpu.assertStayedOnGpu(run);
      // The rest is the blocks' descriptors, which lie in host memory.
      run.assertCounter("read.bytes.ucx.cuda_ipc")
          .isGreaterThan(run.counters().get("read.bytes.ucx") * 95 / 100);
      application.assertDropLeavesNothing();
    }
  }

  private static String tables() throws IOException {
    Installation installed = Installation.fromProperties("spark.home." + OnGpu.spark().version);
    TpchData data = TpchData.under(installed.target(), SCALE);
    try (Comparison comparison =
        new Comparison("gpu-tpch", installed, new ClusterSpec(1, 2, 1024, Map.of()))) {
      data.prepare(comparison);
    }
    return data.folder();
  }

  private static void register(Application application, String folder) {
    application.call(
        driver -> {
          for (File table : new File(folder).listFiles()) {
            driver
                .session()
                .read()
                .parquet(table.getPath())
                .createOrReplaceTempView(table.getName());
          }
          return null;
        });
  }

  private static Run<List<List<String>>> answers(Application application, List<Query> queries) {
    return application.runLong(
        driver -> {
          List<List<String>> answers = new ArrayList<>();
          for (Query query : queries) {
            answers.add(
                query.run(
                    driver,
                    rows -> rows.collectAsList().stream().map(row -> row.mkString("|")).toList()));
          }
          return answers;
        });
  }
}
