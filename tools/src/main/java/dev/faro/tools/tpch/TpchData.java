package dev.faro.tools.tpch;

import dev.faro.tools.cluster.Comparison;
import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Date;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.commons.io.FileUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** The eight tables at one scale, as Parquet in a folder that later runs reuse. */
public record TpchData(String folder, double scale) implements Serializable {
  private static final int MAX_FILES = 64;

  public static TpchData under(Path cache, double scale) {
    String name = "scale-" + BigDecimal.valueOf(scale).stripTrailingZeros().toPlainString();
    return new TpchData(cache.resolve("tpch").resolve(name).toString(), scale);
  }

  /**
   * Generates the tables unless they are there. That takes a JVM of its own: a variant would be
   * left with warmer code than the others, and with the generator's 300 MB of text in its heap.
   */
  public void prepare(Comparison comparison) throws IOException {
    if (!exists()) {
      System.err.println("Generating TPC-H, once, in " + folder);
      comparison.callInLocalMode("generator", this::generate);
    }
  }

  /** Registers the prepared tables as temporary views. Returns this. */
  public TpchData register(SparkSession spark) {
    for (TpchTable<?> table : TpchTable.getTables()) {
      read(spark, table.getTableName()).createOrReplaceTempView(table.getTableName());
    }
    return this;
  }

  /** Returns one of the prepared tables. */
  public Dataset<Row> read(SparkSession spark, String table) {
    // Spark takes a path to read as a glob, and a checkout's path may hold anything.
    String glob = (folder + "/" + table).replaceAll("[\\\\*?\\[\\]{}]", "\\\\$0");
    return spark.read().schema(schema(TpchTable.getTable(table))).parquet(glob);
  }

  private boolean exists() {
    return Files.isDirectory(Path.of(folder));
  }

  /** Writes the tables to a temporary folder and renames it, so that partial data is never used. */
  private TpchData generate(SparkSession spark) throws IOException {
    Path whole = Path.of(folder);
    Path partial =
        Files.createTempDirectory(Files.createDirectories(whole.resolveSibling("")), "partial-");
    try {
      for (TpchTable<?> table : TpchTable.getTables()) {
        String name = table.getTableName();
        // The number of files follows the scale alone, so that all machines get the same data.
        int parts =
            name.matches("nation|region")
                ? 1
                : Math.min(MAX_FILES, (int) Math.max(2, Math.ceil(16 * scale)));
        JavaRDD<Row> rows =
            JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(IntStream.rangeClosed(1, parts).boxed().toList(), parts)
                .flatMap(part -> rows(TpchTable.getTable(name), part, parts));
        spark
            .createDataFrame(rows, schema(table))
            .write()
            .parquet(partial.resolve(name).toString());
      }
      Files.move(partial, whole, StandardCopyOption.ATOMIC_MOVE);
    } catch (FileSystemException e) {
      // Another run may have finished the same tables first.
      if (!exists()) {
        throw e;
      }
    } finally {
      FileUtils.deleteDirectory(partial.toFile());
    }
    return this;
  }

  private <E extends TpchEntity> Iterator<Row> rows(TpchTable<E> table, int part, int parts) {
    List<TpchColumn<E>> columns = table.getColumns();
    return IteratorUtils.transformedIterator(
        table.createGenerator(scale, part, parts).iterator(),
        entity -> RowFactory.create(columns.stream().map(c -> value(c, entity)).toArray()));
  }

  private static <E extends TpchEntity> Object value(TpchColumn<E> column, E entity) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> column.getIdentifier(entity);
      case INTEGER -> column.getInteger(entity);
      case DATE -> Date.valueOf(LocalDate.ofEpochDay(column.getDate(entity)));
      case DOUBLE -> BigDecimal.valueOf(Math.round(column.getDouble(entity) * 100), 2);
      case VARCHAR -> column.getString(entity);
    };
  }

  private static StructType schema(TpchTable<?> table) {
    StructType schema = new StructType();
    for (TpchColumn<?> column : table.getColumns()) {
      DataType type =
          switch (column.getType().getBase()) {
            case IDENTIFIER -> DataTypes.LongType;
            case INTEGER -> DataTypes.IntegerType;
            case DATE -> DataTypes.DateType;
            // TPC-H specifies decimals. Their sums do not depend on order, which query 15 needs.
            case DOUBLE -> DataTypes.createDecimalType(12, 2);
            case VARCHAR -> DataTypes.StringType;
          };
      schema = schema.add(column.getColumnName(), type);
    }
    return schema;
  }
}
