package dev.faro.shuffle.compat;

import java.lang.reflect.Field;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;

/**
 * The state of Spark SQL's row serializer that is needed to bypass it. In a block, each row is a
 * little-endian u32 length followed by the row's bytes.
 */
public final class SqlRows {
  private static final String SERIALIZER = "org.apache.spark.sql.execution.UnsafeRowSerializer";

  private final int fields;
  private final @Nullable SQLMetric dataSize;

  private SqlRows(int fields, @Nullable SQLMetric dataSize) {
    this.fields = fields;
    this.dataSize = dataSize;
  }

  /** Returns null for any other kind of shuffle. Writers and readers get the same answer. */
  public static @Nullable SqlRows of(ShuffleDependency<?, ?, ?> dependency) {
    Serializer serializer = dependency.serializer();
    if (!serializer.getClass().getName().equals(SERIALIZER)
        || dependency.aggregator().isDefined()
        || dependency.keyOrdering().isDefined()) {
      return null;
    }
    try {
      return new SqlRows(
          field(serializer, "numFields").getInt(serializer),
          (SQLMetric) field(serializer, "dataSize").get(serializer));
    } catch (ReflectiveOperationException anotherVendorsSerializer) {
      return null;
    }
  }

  private static Field field(Serializer serializer, String name) throws NoSuchFieldException {
    Field field = serializer.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  public int fields() {
    return fields;
  }

  /** Updates the data size, from which adaptive execution decides whether to broadcast. */
  public void reportWritten(long rowBytes) {
    if (dataSize != null) {
      dataSize.add(rowBytes);
    }
  }
}
