package dev.faro.tools.gpu;

import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cli.Command;
import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.Arena;
import dev.faro.tools.cluster.Caveats;
import dev.faro.tools.cluster.ClusterSpec;
import dev.faro.tools.cluster.Contender;
import dev.faro.tools.cluster.Installation;
import dev.faro.tools.cluster.Meter;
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
public final class Example {
  private static final long CUSTOMERS = 100_000;
  private static final int PARTITIONS = 16;

  private Example() {}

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
          try (Arena arena =
              new Arena("gpu-example", Installation.fromProperties("spark.home"), cluster)) {
            return run(arena, arguments.count("--rows", 1, 20_000_000));
          }
        });
  }

  private static boolean run(Arena arena, long rows) throws IOException {
    SalesByCustomer job = new SalesByCustomer(Kernels.compile("sales.cu"), PARTITIONS, CUSTOMERS);
    arena.start(List.of(Contender.STOCK, Contender.FARO));
    List<SalesByCustomer.Total> expected =
        arena.get(Contender.STOCK).call(spark -> bySql(sales(spark, rows)));
    Table table =
        new Table("shuffle", "customers", "against Spark SQL", "shuffled", "tier", "route");
    boolean right = true;
    for (Contender contender : arena.inTurn(0)) {
      Meter.Measured<List<SalesByCustomer.Total>> run =
          arena
              .get(contender)
              .call(
                  spark ->
                      Meter.measure(
                          spark, same -> sorted(job.of(sales(spark, rows)).collect().stream())));
      boolean equal = run.result().equals(expected);
      right &= equal;
      table.add(
          contender.label(),
          Integer.toString(run.result().size()),
          equal ? "equal" : "DIFFERS",
          Table.bytes(run.cost().shuffledBytes()),
          run.cost().tier(),
          run.cost().route());
    }
    System.out.println(table);
    Caveats.of(arena.get(Contender.FARO)).forEach(System.out::println);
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
