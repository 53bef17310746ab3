package dev.faro.shuffle.device;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.SharedExtent;
import dev.faro.shuffle.client.Bodies;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.config.MemoryLimits;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.records.Decoder;
import dev.faro.shuffle.records.Encoder;
import dev.faro.shuffle.records.WriteBuffer;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.collection.Iterator;

/** Faro's own way with a shuffle of device blocks. Internal. */
public final class DevicePath {
  /** Enough to make the fixed cost of one assembly small. */
  private static final long MAX_ASSEMBLY_BYTES = 256 << 20;

  private DevicePath() {}

  /** Throws for a dependency that would hold blocks back, or spill them. */
  public static void check(ShuffleDependency<?, ?, ?> dependency) {
    if (isOfBlocks(dependency)
        && (dependency.aggregator().isDefined() || dependency.keyOrdering().isDefined())) {
      throw new IllegalArgumentException(
          "A shuffle of device blocks can neither combine nor sort them; use DeviceShuffle.of, and"
              + " do that in the tasks");
    }
  }

  /** Under the old fetch protocol, Spark's transport could not ask for the bytes. */
  public static boolean serves(ShuffleDependency<?, ?, ?> dependency, FaroConf conf) {
    return isOfBlocks(dependency) && !conf.oldFetchProtocol();
  }

  /** By name, because the serializer's class may come from the job's own copy of Faro's jar. */
  private static boolean isOfBlocks(ShuffleDependency<?, ?, ?> dependency) {
    String serializer = dependency.serializer().getClass().getName();
    return serializer.equals(DeviceBlockSerializer.class.getName());
  }

  public static <K, V> Encoder<K, V> encoder(ShuffleDependency<K, V, ?> dependency, long mapId) {
    return (records, writeBuffer, output, checksums) ->
        write(records, dependency.partitioner(), mapId, writeBuffer, output);
  }

  private static <K, V> long write(
      Iterator<Product2<K, V>> records,
      Partitioner partitioner,
      long mapId,
      WriteBuffer writeBuffer,
      MapOutputWriter output)
      throws IOException {
    long count = 0;
    for (; records.hasNext(); count++) {
      Product2<K, V> record = records.next();
      try (DeviceBlock block = BlockChecks.value(record._2())) {
        int key = BlockChecks.key(record._1());
        int partition =
            Objects.checkIndex(partitioner.getPartition(key), partitioner.numPartitions());
        var range =
            new ByteRange(mapId, block.length() == 0 ? 0 : store(block, output), block.length());
        byte[] description = new BlockDescriptor(key, range, block.metadata()).encode();
        writeBuffer.append(partition, description, Platform.BYTE_ARRAY_OFFSET, description.length);
        output.countBody(partition, block.length());
      }
    }
    return count;
  }

  private static long store(DeviceBlock block, MapOutputWriter output) throws IOException {
    CudaDriver gpu = DeviceHeap.current().gpu;
    long address = block.awaitBytes(gpu);
    SharedExtent storable = block.backing.storable;
    return storable == null
        ? output.bodies(gpu).copy(address, block.length())
        : output.bodies(gpu).adopt(storable, address);
  }

  public static Decoder decoder(ShuffleDependency<?, ?, ?> dependency) {
    ReceiveMemory memory = ReceiveMemory.of(dependency);
    return task -> new DeviceRecords(new Bodies(task), memory, task);
  }

  /**
   * Adds the dependency's assembly, if it has one, to Faro's reader or to the sort shuffle's. All
   * readers together hold at most a quarter of the device pool for it.
   */
  @SuppressWarnings("unchecked") // Scala's iterators are covariant, and Java cannot see that.
  public static <K, C> ShuffleReader<K, C> assembling(
      ShuffleDependency<?, ?, ?> dependency,
      ShuffleReader<K, C> reader,
      MemoryLimits limits,
      TaskContext task) {
    if (!(dependency instanceof AssembledBlocks assembled)) {
      return reader;
    }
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
