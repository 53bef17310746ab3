package dev.faro.shuffle;

import dev.faro.shuffle.compat.Serializers;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.MemoryLimits;
import dev.faro.shuffle.device.DeviceBlockSerializer;
import dev.faro.shuffle.records.AssembledBlocks;
import dev.faro.shuffle.records.RowFormat;
import dev.faro.shuffle.records.ShuffleFormat;
import dev.faro.shuffle.storage.BlockStore;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReader;
import scala.Product2;
import scala.collection.Iterator;

/** Chooses the format of a shuffle from its dependency. */
final class ShuffleFormats {
  /** The most input for one assembly; large enough to make its fixed cost small. */
  private static final long MAX_ASSEMBLY_BYTES = 256 << 20;

  private final FaroConf conf;
  private final Serializers serializers;

  ShuffleFormats(FaroConf conf, Serializers serializers) {
    this.conf = conf;
    this.serializers = serializers;
  }

  /** Rejects device-block shuffles that aggregate or sort, which would buffer or spill blocks. */
  static void check(ShuffleDependency<?, ?, ?> dependency) {
    if (hasDeviceBlocks(dependency)
        && (dependency.aggregator().isDefined() || dependency.keyOrdering().isDefined())) {
      throw new IllegalArgumentException(
          "A shuffle of device blocks can neither combine nor sort them; use DeviceShuffle.of, and"
              + " do that in the tasks");
    }
  }

  /** Compares names, because the serializer may come from the job's own copy of Faro's jar. */
  private static boolean hasDeviceBlocks(ShuffleDependency<?, ?, ?> dependency) {
    String serializer = dependency.serializer().getClass().getName();
    return serializer.equals(DeviceBlockSerializer.class.getName());
  }

  /** False under the old fetch protocol, whose block ids cannot address device bytes. */
  boolean usesDeviceFormat(ShuffleDependency<?, ?, ?> dependency) {
    return hasDeviceBlocks(dependency) && !conf.oldFetchProtocol();
  }

  <K, V> ShuffleFormat<K, V> of(
      ShuffleDependency<K, V, ?> dependency, TaskContext context, BlockStore store) {
    if (!usesDeviceFormat(dependency)) {
      return new RowFormat<>(dependency, serializers.of(dependency), context, conf);
    }
    // The dependency's own serializer may belong to another copy of the jar, which has no store.
    return ((ShuffleFormat.Provider) new DeviceBlockSerializer().newInstance())
        .formatFor(dependency, store);
  }

  /**
   * Adds the dependency's assembly, if it has one, to Faro's reader or to the sort shuffle's. All
   * readers together hold at most a quarter of the device pool for it.
   */
  @SuppressWarnings("unchecked") // Scala's iterators are covariant, and Java cannot see that.
  <K, C> ShuffleReader<K, C> assembling(
      ShuffleDependency<?, ?, ?> dependency, ShuffleReader<K, C> reader, TaskContext task) {
    if (!(dependency instanceof AssembledBlocks assembled)) {
      return reader;
    }
    MemoryLimits limits = conf.memory();
    double readersShare = (double) limits.readerBytes() / limits.receiveBytes();
    long budget = Math.min(MAX_ASSEMBLY_BYTES, (long) (readersShare * limits.deviceBytes() / 4));
    return () -> {
      Iterator<?> blocks = reader.read();
      Iterator<?> records =
          assembled.assemble((Iterator<Product2<Object, Object>>) blocks, budget, task);
      return (Iterator<Product2<K, C>>) records;
    };
  }
}
