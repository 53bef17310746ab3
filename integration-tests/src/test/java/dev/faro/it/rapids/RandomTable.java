package dev.faro.it.rapids;

import static org.apache.spark.sql.types.DataTypes.createArrayType;
import static org.apache.spark.sql.types.DataTypes.createDecimalType;
import static org.apache.spark.sql.types.DataTypes.createMapType;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** A table of a unique {@code id}, a {@code key} and columns of random types, fixed by a seed. */
final class RandomTable {
  private static final double[] NULL_SHARES = {0, 0, 0.001, 0.1, 0.5, 1};
  private static final int[] ROW_COUNTS = {2, 33, 700, 3000};

  private final Random random;

  private record Column(DataType type, Supplier<Object> values) {}

  private RandomTable(long seed) {
    random = new Random(seed * 0x9e3779b97f4a7c15L);
  }

  static Dataset<Row> of(SparkSession session, long seed) {
    return new RandomTable(seed).build(session);
  }

  private Dataset<Row> build(SparkSession session) {
    int rows = ROW_COUNTS[random.nextInt(ROW_COUNTS.length)];
    // Few keys leave most partitions empty.
    int keys = 1 + random.nextInt(random.nextBoolean() ? 3 : 500);
    long[] nextId = {0};
    List<Column> columns = new ArrayList<>();
    columns.add(new Column(DataTypes.LongType, () -> nextId[0]++));
    columns.add(withNulls(new Column(DataTypes.IntegerType, () -> random.nextInt(keys))));
    for (int left = 2 + random.nextInt(6); left > 0; left--) {
      columns.add(anyColumn(3));
    }
    Column table = struct(columns);
    List<Row> data = new ArrayList<>();
    while (data.size() < rows) {
      data.add((Row) table.values.get());
    }
    return session
        .createDataFrame(data, (StructType) table.type)
        .withColumnRenamed("c0", "id")
        .withColumnRenamed("c1", "key");
  }

  private Column anyColumn(int depth) {
    return withNulls(
        switch (depth == 0 ? 0 : random.nextInt(6)) {
          case 3 -> array(anyColumn(depth - 1));
          case 4 -> map(anyColumn(depth - 1));
          case 5 -> struct(fields(depth - 1));
          default -> atomic();
        });
  }

  private List<Column> fields(int depth) {
    List<Column> fields = new ArrayList<>();
    for (int left = random.nextInt(4); left > 0; left--) {
      fields.add(anyColumn(depth));
    }
    return fields;
  }

  private Column withNulls(Column column) {
    double share = NULL_SHARES[random.nextInt(NULL_SHARES.length)];
    return new Column(column.type, () -> random.nextDouble() < share ? null : column.values.get());
  }

  private Column atomic() {
    return switch (random.nextInt(17)) {
      case 0 -> new Column(DataTypes.BooleanType, random::nextBoolean);
      case 1 -> new Column(DataTypes.ByteType, () -> (byte) random.nextInt());
      case 2 -> new Column(DataTypes.ShortType, () -> (short) random.nextInt());
      case 3 -> new Column(DataTypes.IntegerType, random::nextInt);
      case 4 -> new Column(DataTypes.LongType, random::nextLong);
      case 5 -> new Column(DataTypes.FloatType, random::nextFloat);
      case 6 -> new Column(DataTypes.DoubleType, () -> Double.longBitsToDouble(random.nextLong()));
      case 7 -> decimal(9);
      case 8 -> decimal(18);
      case 9 -> decimal(38);
      case 10 -> new Column(DataTypes.DateType, () -> LocalDate.ofEpochDay(random.nextInt(40_000)));
      case 11 -> new Column(DataTypes.TimestampType, () -> Instant.ofEpochSecond(random.nextInt()));
      case 12 -> new Column(DataTypes.BinaryType, this::bytes);
      case 13 -> new Column(DataTypes.NullType, () -> null);
      case 14 ->
          random.nextBoolean()
              ? new Column(
                  DataTypes.createDayTimeIntervalType(), () -> Duration.ofMillis(random.nextInt()))
              : new Column(
                  DataTypes.createYearMonthIntervalType(),
                  () -> Period.ofMonths(random.nextInt(999)));
      default ->
          new Column(
              DataTypes.StringType,
              () -> "añ€😀".repeat(random.nextInt(4)) + "x".repeat(random.nextInt(3)));
    };
  }

  private byte[] bytes() {
    byte[] bytes = new byte[random.nextInt(9)];
    random.nextBytes(bytes);
    return bytes;
  }

  private Column decimal(int precision) {
    int scale = random.nextInt(precision);
    return new Column(
        createDecimalType(precision, scale),
        () -> {
          BigDecimal value = new BigDecimal(new BigInteger(3 * precision, random), scale);
          return random.nextBoolean() ? value : value.negate();
        });
  }

  /** One array in four is always empty, which leaves its elements' column with no rows. */
  private Column array(Column element) {
    int longest = random.nextInt(4);
    return new Column(
        createArrayType(element.type),
        () -> {
          List<Object> items = new ArrayList<>();
          for (int left = random.nextInt(longest + 1); left > 0; left--) {
            items.add(element.values.get());
          }
          return items;
        });
  }

  private Column map(Column value) {
    int longest = random.nextInt(4);
    return new Column(
        createMapType(DataTypes.StringType, value.type),
        () -> {
          Map<Object, Object> entries = new LinkedHashMap<>();
          for (int left = random.nextInt(longest + 1); left > 0; left--) {
            entries.put("k" + left, value.values.get());
          }
          return entries;
        });
  }

  private static Column struct(List<Column> fields) {
    StructType type = new StructType();
    for (Column field : fields) {
      type = type.add("c" + type.size(), field.type);
    }
    return new Column(
        type, () -> RowFactory.create(fields.stream().map(field -> field.values.get()).toArray()));
  }
}
