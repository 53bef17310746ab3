package dev.faro.shuffle.compat;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import org.apache.spark.ShuffleDependency;
import org.jspecify.annotations.Nullable;

/**
 * One map task's order-independent checksums. From Spark 4.1 on, the scheduler rolls back what
 * depends on an indeterminate stage only if they differ between attempts. Older versions have none.
 */
public final class RowChecksums {
  private static final MethodHandle OF_DEPENDENCY;
  private static final MethodHandle UPDATE;
  private static final MethodHandle AGGREGATE;
  public static final RowChecksums NONE;

  static {
    var update = methodType(void.class, Object.class, Object.class, Object.class);
    Class<?> type = checksumClass();
    NONE = new RowChecksums((Object[]) Array.newInstance(type == null ? Object.class : type, 0));
    if (type == null) {
      OF_DEPENDENCY =
          MethodHandles.dropArguments(
              MethodHandles.constant(Object[].class, NONE.perPartition), 0, Object.class);
      UPDATE = MethodHandles.empty(update);
      AGGREGATE = MethodHandles.empty(methodType(long.class, Object[].class));
    } else {
      try {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        OF_DEPENDENCY = lookup.unreflect(ShuffleDependency.class.getMethod("rowBasedChecksums"));
        UPDATE =
            lookup.unreflect(type.getMethod("update", Object.class, Object.class)).asType(update);
        AGGREGATE =
            lookup.unreflect(type.getMethod("getAggregatedChecksumValue", type.arrayType()));
      } catch (ReflectiveOperationException e) {
        throw SparkShims.unsupported(e);
      }
    }
  }

  final Object[] perPartition;

  private RowChecksums(Object[] perPartition) {
    this.perPartition = perPartition;
  }

  private static @Nullable Class<?> checksumClass() {
    try {
      return ShuffleDependency.class.getMethod("rowBasedChecksums").getReturnType().componentType();
    } catch (NoSuchMethodException olderSpark) {
      return null;
    }
  }

  public static RowChecksums of(ShuffleDependency<?, ?, ?> dependency) {
    try {
      return new RowChecksums((Object[]) OF_DEPENDENCY.invoke(dependency));
    } catch (Throwable e) {
      throw SparkShims.rethrow(e);
    }
  }

  public void update(int partition, Object key, Object value) {
    if (perPartition.length > 0) {
      try {
        UPDATE.invokeExact(perPartition[partition], key, value);
      } catch (Throwable e) {
        throw SparkShims.rethrow(e);
      }
    }
  }

  public long aggregate() {
    try {
      return (long) AGGREGATE.invoke(perPartition);
    } catch (Throwable e) {
      throw SparkShims.rethrow(e);
    }
  }
}
