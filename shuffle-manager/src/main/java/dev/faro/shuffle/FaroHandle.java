package dev.faro.shuffle;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.util.function.Supplier;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * Marks a shuffle whose blocks are in Faro's format.
 *
 * <p>A task deserializes its handle with its own class loader, which may hold another copy of this
 * class than the manager's does. So never cast to this class or test for it with {@code
 * instanceof}.
 */
final class FaroHandle<K, V, C> extends BaseShuffleHandle<K, V, C>
    implements Supplier<@Nullable CollectionAccumulator<byte[]>> {
  /** A DStream's checkpoint can hold a handle, so this must not change. */
  private static final long serialVersionUID = 1;

  /** Deserializing an accumulator registers it with the task, which then sends it back. */
  private @Nullable CollectionAccumulator<byte[]> taskReports;

  FaroHandle(
      int shuffleId,
      ShuffleDependency<K, V, C> dependency,
      @Nullable CollectionAccumulator<byte[]> taskReports) {
    super(shuffleId, dependency);
    this.taskReports = taskReports;
  }

  /** A restored checkpoint's accumulator is not registered, and Spark would refuse to send it. */
  private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
    in.defaultReadObject();
    if (TaskContext.get() == null) {
      taskReports = null;
    }
  }

  @Override
  public @Nullable CollectionAccumulator<byte[]> get() {
    return taskReports;
  }

  /**
   * Returns the accumulator of Faro's handle, through an interface that all class loaders share.
   */
  @SuppressWarnings("unchecked")
  static @Nullable CollectionAccumulator<byte[]> taskReportsOf(ShuffleHandle handle) {
    return ((Supplier<@Nullable CollectionAccumulator<byte[]>>) handle).get();
  }

  /**
   * Returns true for Faro's handle from any class loader, and false for a handle whose class is in
   * Spark's own jar.
   *
   * @throws IllegalArgumentException for any other handle. The sort shuffle would take it for a
   *     plain {@link BaseShuffleHandle} and buffer the row object that SQL reuses, which gives
   *     wrong answers without an error.
   */
  static boolean isFaros(ShuffleHandle handle) {
    Class<?> type = handle.getClass();
    if (type.getName().equals(FaroHandle.class.getName())) {
      return true;
    }
    if (type.getProtectionDomain().equals(SortShuffleManager.class.getProtectionDomain())) {
      return false;
    }
    throw new IllegalArgumentException(
        ("Faro cannot identify the handle of shuffle %d, a %s, which is neither its own nor the"
                + " sort shuffle's. Give the driver and the executors the same"
                + " spark.shuffle.manager and the same jar")
            .formatted(handle.shuffleId(), type.getName()));
  }

  /** Returns the dependency of a handle that is a {@link BaseShuffleHandle}. */
  @SuppressWarnings("unchecked")
  static <K, V, C> ShuffleDependency<K, V, C> dependencyOf(ShuffleHandle handle) {
    return ((BaseShuffleHandle<K, V, C>) handle).dependency();
  }
}
