package dev.faro.shuffle.compat;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Arrays;
import org.apache.spark.Aggregator;
import org.apache.spark.Partitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.MapStatus$;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;
import scala.math.Ordering;

/** Calls whose signatures gained a checksum in Spark 4.1. */
public final class SparkShims {
  private static final MethodHandle NEW_STATUS;
  private static final MethodHandle NEW_SORTER;

  static {
    try {
      Method status =
          Arrays.stream(MapStatus$.class.getMethods())
              .filter(method -> method.getName().equals("apply"))
              .findFirst()
              .orElseThrow(NoSuchMethodException::new);
      Constructor<?> sorter = ExternalSorter.class.getConstructors()[0];
      MethodHandles.Lookup lookup = MethodHandles.lookup();
      NEW_STATUS = withLast(lookup.unreflect(status).bindTo(MapStatus$.MODULE$), 4, long.class);
      NEW_SORTER = withLast(lookup.unreflectConstructor(sorter), 6, Object[].class);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  private SparkShims() {}

  /** Makes an older signature accept, and ignore, the parameter that a newer one ends with. */
  private static MethodHandle withLast(MethodHandle handle, int parameters, Class<?> last) {
    return handle.type().parameterCount() == parameters
        ? handle
        : MethodHandles.dropArguments(handle, parameters - 1, last);
  }

  static LinkageError unsupported(Exception cause) {
    return new LinkageError(
        "Faro does not fit this Spark; it supports Spark 3.5 to 4.3. Unset spark.shuffle.manager",
        cause);
  }

  public static MapStatus mapStatus(
      BlockManagerId location, long[] sizes, long mapId, long rowChecksum) {
    try {
      return (MapStatus) NEW_STATUS.invoke(location, sizes, mapId, rowChecksum);
    } catch (Throwable e) {
      throw rethrow(e);
    }
  }

  /** The sorter feeds each record that it is given to the checksums. */
  @SuppressWarnings("unchecked")
  public static <K, V, C> ExternalSorter<K, V, C> sorter(
      TaskContext context,
      Option<Aggregator<K, V, C>> aggregator,
      Option<Partitioner> partitioner,
      Option<Ordering<K>> ordering,
      Serializer serializer,
      RowChecksums checksums) {
    try {
      return (ExternalSorter<K, V, C>)
          NEW_SORTER.invoke(
              context, aggregator, partitioner, ordering, serializer, checksums.perPartition);
    } catch (Throwable e) {
      throw rethrow(e);
    }
  }

  /** Throws anything, checked or not, as Scala does. */
  public static RuntimeException rethrow(Throwable e) {
    return SparkShims.<RuntimeException>throwAs(e);
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> RuntimeException throwAs(Throwable e) throws T {
    throw (T) e;
  }
}
