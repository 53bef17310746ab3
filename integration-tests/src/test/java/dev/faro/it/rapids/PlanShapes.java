package dev.faro.it.rapids;

import static dev.faro.it.rapids.OnGpu.with;

import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Query;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;

/** Queries whose plans read an exchange in each of the ways that Spark and RAPIDS have. */
final class PlanShapes {
  private static final String BROADCAST = "spark.sql.autoBroadcastJoinThreshold";
  private static final String ADAPTIVE = "spark.sql.adaptive.";
  private static final Map<String, String> SHUFFLED = Map.of(BROADCAST, "-1");
  private static final Map<String, String> BROADCAST_AT_RUNTIME =
      with(SHUFFLED, ADAPTIVE + "autoBroadcastJoinThreshold", "100k");
  private static final String SMALL_JOIN =
      "SELECT * FROM sales JOIN (SELECT * FROM items WHERE item % 100 = 0) USING (item)";
  private static final String PRUNED_JOIN =
      "SELECT s.id, d.n FROM by_day s JOIN (SELECT day, count(*) n FROM sales WHERE day < 3"
          + " GROUP BY day) d ON s.day = d.day";

  /**
   * @param shows a pattern that the plan must hold
   * @param showsWithAqe another that it must hold when AQE has run it
   */
  record Shape(String name, Query query, String shows, String showsWithAqe) {
    Shape(String name, String sql, Map<String, String> settings, String shows) {
      this(name, new Query(sql, settings), shows, "");
    }

    Shape andWithAqe(String pattern) {
      return new Shape(name, query, shows, pattern);
    }

    Query query(boolean adaptive) {
      return OnGpu.under(Map.of(ADAPTIVE + "enabled", String.valueOf(adaptive)), query);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  static final List<Shape> ALL =
      List.of(
          new Shape(
                  "hash",
                  "SELECT item, sum(price), max(note) FROM sales GROUP BY item",
                  Map.of(),
                  "FaroGpuExchange gpuhashpartitioning")
              .andWithAqe("GpuCustomShuffleReader coalesced"),
          new Shape(
              "range",
              "SELECT * FROM sales ORDER BY note, id",
              Map.of(),
              "FaroGpuExchange gpurangepartitioning"),
          new Shape(
              "round robin",
              "SELECT id + 1, note FROM (SELECT /*+ REPARTITION(5) */ * FROM sales)",
              Map.of(),
              "FaroGpuExchange gpuroundrobinpartitioning"),
          new Shape(
              "single",
              "SELECT sum(price), count(note) FROM sales",
              Map.of(),
              "FaroGpuExchange gpusinglepartitioning"),
          new Shape(
              "window",
              "SELECT id, rank() OVER (PARTITION BY day ORDER BY price) FROM sales",
              Map.of(),
              "Gpu\\w*Window"),
          new Shape(
              "symmetric sized join",
              "SELECT * FROM sales JOIN items USING (item)",
              SHUFFLED,
              "GpuShuffledSymmetricHashJoin"),
          new Shape(
              "asymmetric sized join",
              "SELECT * FROM sales LEFT JOIN items USING (item)",
              SHUFFLED,
              "GpuShuffledAsymmetricHashJoin"),
          new Shape(
              "shuffled hash join",
              "SELECT * FROM sales LEFT SEMI JOIN items USING (item)",
              SHUFFLED,
              "GpuShuffledHashJoin"),
          new Shape(
              "reused exchange",
              "SELECT a.id, b.note FROM sales a JOIN sales b ON a.id = b.id WHERE a.note <> b.note"
                  + " OR a.id % 2 = 0",
              SHUFFLED,
              "ReusedExchange"),
          new Shape(
              "broadcast of a shuffle, twice",
              "WITH t AS (SELECT item, count(*) n FROM sales GROUP BY item) SELECT /*+"
                  + " BROADCAST(a), BROADCAST(b) */ id, a.n, b.n FROM sales s JOIN t a ON s.item ="
                  + " a.item JOIN t b ON s.id = b.item",
              SHUFFLED,
              "(?s)GpuBroadcastHashJoin.*ReusedExchange"),
          new Shape(
              "dynamic partition pruning",
              PRUNED_JOIN.replace("SELECT s.id", "SELECT /*+ BROADCAST(d) */ s.id"),
              SHUFFLED,
              "(?s)GpuSubqueryBroadcast.*ReusedExchange"),
          new Shape("join turned into a broadcast", SMALL_JOIN, BROADCAST_AT_RUNTIME, "")
              // RAPIDS prints nothing after a reader of several whole maps.
              .andWithAqe("(?s)GpuBroadcastHashJoin.*GpuCustomShuffleReader ?\n"),
          new Shape(
                  "local read",
                  SMALL_JOIN,
                  with(BROADCAST_AT_RUNTIME, ADAPTIVE + "coalescePartitions.enabled", "false"),
                  "")
              .andWithAqe("(?s)GpuBroadcastHashJoin.*GpuCustomShuffleReader local"),
          new Shape(
                  "skewed join",
                  "SELECT id, label FROM (SELECT id, if(id % 10 = 0, item, 7) item FROM sales)"
                      + " JOIN items USING (item)",
                  with(
                      SHUFFLED,
                      ADAPTIVE + "advisoryPartitionSizeInBytes",
                      "64k",
                      ADAPTIVE + "skewJoin.skewedPartitionThresholdInBytes",
                      "64k"),
                  "")
              .andWithAqe("GpuCustomShuffleReader (coalesced and )?skewed"),
          new Shape(
              "a GPU exchange that feeds the CPU",
              "SELECT id, rank() OVER (PARTITION BY day ORDER BY price) FROM sales",
              Map.of(
                  "spark.rapids.sql.exec.WindowExec", "false",
                  "spark.rapids.sql.exec.SortExec", "false"),
              "(?s)GpuColumnarToRow.*FaroGpuExchange"),
          new Shape(
              "CPU and GPU exchanges",
              "SELECT item, sum(price) total FROM sales GROUP BY item ORDER BY total, item",
              Map.of("spark.rapids.sql.partitioning.RangePartitioning", "false"),
              "(?s)- Exchange rangepartitioning.*FaroGpuExchange"));

  private PlanShapes() {}

  /** Writes the tables, on the CPU, and makes them known. */
  static Void createTables(Driver driver, String folder) {
    SparkSession session = driver.session();
    session.conf().set("spark.rapids.sql.enabled", "false");
    var sales =
        session
            .range(0, 200_000, 1, 8)
            .selectExpr(
                "id",
                "pmod(xxhash64(id), 5000) AS item",
                "cast(id % 10 AS int) AS day",
                "cast(pmod(xxhash64(id, 1), 100000) / 100 AS decimal(12, 2)) AS price",
                "if(id % 7 = 0, NULL, concat('note ', pmod(xxhash64(id, 2), 9999))) AS note");
    sales.write().parquet(folder + "/sales");
    sales.write().partitionBy("day").parquet(folder + "/by_day");
    session
        .range(0, 4000, 1, 4)
        .selectExpr("id AS item", "concat('label ', id) AS label")
        .write()
        .parquet(folder + "/items");
    session.conf().unset("spark.rapids.sql.enabled");
    // Each file gets a map task of its own, so that both executors have output.
    session.conf().set("spark.sql.files.minPartitionNum", "8");
    for (String table : List.of("sales", "by_day", "items")) {
      session.read().parquet(folder + "/" + table).createOrReplaceTempView(table);
    }
    return null;
  }
}
