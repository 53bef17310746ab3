package dev.faro.shuffle;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/**
 * Marks a shuffle whose blocks are in Faro's format.
 *
 * <p>A task deserializes its handle with its own class loader, which may hold another copy of this
 * class than the manager's does. So never cast to this class or test for it with {@code
 * instanceof}.
 */
final class FaroHandle<K, V, C> extends BaseShuffleHandle<K, V, C> {
  private static final long serialVersionUID = 1;

  FaroHandle(int shuffleId, ShuffleDependency<K, V, C> dependency) {
    super(shuffleId, dependency);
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
