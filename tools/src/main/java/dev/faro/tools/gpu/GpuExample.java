package dev.faro.tools.gpu;

import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cli.Command;
import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.Comparison;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.cluster.MetricsCollector;
import dev.faro.tools.cluster.RunWarnings;
import dev.faro.tools.cluster.ShuffleVariant;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** The program behind {@code bin/gpu-example}. */
public final class GpuExample {
  private static final long CUSTOMERS = 100_000;
  private static final int PARTITIONS = 16;

  private GpuExample() {}

  public static void main(String[] args) {
    Command.exitAfter(
        "gpu-example",
        () -> {
          Arguments arguments =
              new Arguments(List.of(args), ClusterSpec.optionsAnd("--rows"), Set.of());
          ClusterSpec cluster =
              ClusterSpec.parse(
                  arguments,
                  2,
                  Runtime.getRuntime().availableProcessors(),
                  Map.of("spark.shuffle.faro.device.size", "2g"));
          try (Comparison comparison =
              new Comparison("gpu-example", Installation.fromProperties("spark.home"), cluster)) {
            return run(comparison, arguments.count("--rows", 1, 20_000_000));
          }
        });
  }

  private static boolean run(Comparison comparison, long rows) throws IOException {
    SalesByCustomer job = new SalesByCustomer(Kernels.compile("sales.cu"), PARTITIONS, CUSTOMERS);
    comparison.start(List.of(ShuffleVariant.STOCK, ShuffleVariant.FARO));
    List<SalesByCustomer.Total> expected =
        comparison.get(ShuffleVariant.STOCK).call(spark -> bySql(sales(spark, rows)));
    Table table =
        new Table("shuffle", "customers", "against Spark SQL", "shuffled", "tier", "route");
    boolean right = true;
    for (ShuffleVariant variant : comparison.runOrder(0)) {
      MetricsCollector.Measured<List<SalesByCustomer.Total>> run =
          comparison
              .get(variant)
              .call(
                  spark ->
                      MetricsCollector.measure(
                          spark, same -> sorted(job.of(sales(spark, rows)).collect().stream())));
      boolean equal = run.result().equals(expected);
      right &= equal;
      table.add(
          variant.label(),
          Integer.toString(run.result().size()),
          equal ? "equal" : "DIFFERS",
          Table.bytes(run.metrics().shuffledBytes()),
          run.metrics().tier(),
          run.metrics().route());
    }
    System.out.println(table);
    RunWarnings.of(comparison.get(ShuffleVariant.FARO)).forEach(System.out::println);
    return right;
  }

  private static Dataset<Row> sales(SparkSession spark, long rows) {
    return spark
        .range(0, rows, 1, PARTITIONS)
        .selectExpr(
            "1 + pmod(xxhash64(id), " + CUSTOMERS + ") AS customer",
            "pmod(xxhash64(id, 1), 100000) AS cents");
  }

  private static List<SalesByCustomer.Total> bySql(Dataset<Row> sales) {
    List<Row> rows =
        sales.groupBy("customer").agg(functions.count("*"), functions.sum("cents")).collectAsList();
    return sorted(
        rows.stream()
            .map(row -> new SalesByCustomer.Total(row.getLong(0), row.getLong(1), row.getLong(2))));
  }

  private static List<SalesByCustomer.Total> sorted(Stream<SalesByCustomer.Total> totals) {
    return totals.sorted(Comparator.comparingLong(SalesByCustomer.Total::customer)).toList();
  }
}
