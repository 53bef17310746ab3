package dev.faro.tools.demo;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.hex;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.monotonically_increasing_id;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.to_json;
import static org.apache.spark.sql.functions.when;

import dev.faro.tools.cli.Table;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * A query's rows in a Parquet folder, where another application can compare them. Each row is kept
 * as its position, its values as text, and apart from those its doubles, which a different order of
 * addition may change.
 */
record SavedResult(String folder) implements Serializable {
  private static final String SCHEMA =
      "position bigint, text array<string>, exact string, doubles array<double>";

  void save(Dataset<Row> rows) {
    // Rename the columns, because a query's result may have duplicate names.
    String[] names =
        IntStream.range(0, rows.columns().length).mapToObj(i -> "c" + i).toArray(String[]::new);
    List<Column> text = new ArrayList<>();
    List<Column> exact = new ArrayList<>();
    List<Column> doubles = new ArrayList<>();
    for (int i = 0; i < names.length; i++) {
      Column value = col(names[i]);
      DataType type = rows.schema().fields()[i].dataType();
      Column shown = type.equals(DataTypes.BinaryType) ? hex(value) : value.cast("string");
      text.add(shown);
      if (type.equals(DataTypes.DoubleType)) {
        exact.add(when(value.isNotNull(), "~"));
        doubles.add(coalesce(value, lit(0.0)));
      } else {
        exact.add(shown);
      }
    }
    rows.toDF(names)
        .select(
            monotonically_increasing_id().as("position"),
            array(text.toArray(Column[]::new)).as("text"),
            to_json(array(exact.toArray(Column[]::new))).as("exact"),
            array(doubles.toArray(Column[]::new)).cast("array<double>").as("doubles"))
        .write()
        .parquet(folder);
  }

  /**
   * Compares in any order of rows. Identical rows cancel in Spark; only the rest reach the driver.
   */
  MatchResult compare(SparkSession spark, SavedResult faro) {
    Iterator<Row> unmatched =
        read(spark)
            .withColumn("side", lit(1))
            .union(faro.read(spark).withColumn("side", lit(-1)))
            .groupBy("exact", "doubles")
            .agg(sum("side").as("surplus"))
            .where("surplus <> 0")
            .orderBy("exact", "doubles")
            .toLocalIterator();
    RoundingMatcher matcher = new RoundingMatcher();
    while (unmatched.hasNext() && !matcher.hasFailed()) {
      Row row = unmatched.next();
      matcher.add(row.getString(0), row.getList(1), row.getLong(2));
    }
    return matcher.matchResult();
  }

  /** Returns the first rows as a table, and how many there are in all. */
  String preview(SparkSession spark, String[] names) {
    Table table = new Table(names);
    List<Row> first = read(spark).orderBy("position").select("text").takeAsList(10);
    for (Row row : first) {
      table.add(
          row.<String>getList(0).stream()
              .map(value -> value == null ? "NULL" : value.replaceAll("\\p{Cntrl}", " "))
              .map(value -> StringUtils.abbreviate(value, 40))
              .toArray(String[]::new));
    }
    return table + "(" + first.size() + " of " + read(spark).count() + " rows)";
  }

  private Dataset<Row> read(SparkSession spark) {
    return spark.read().schema(SCHEMA).parquet(folder);
  }
}
