package dev.faro.shuffle.device;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.SharedExtent;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.fetch.Bodies;
import dev.faro.shuffle.protocol.BodyRange;
import dev.faro.shuffle.read.Decoder;
import dev.faro.shuffle.store.OutputBuilder;
import dev.faro.shuffle.write.Arena;
import dev.faro.shuffle.write.Encoder;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.collection.Iterator;

/** Faro's own way with a shuffle of device blocks. Internal. */
public final class DevicePath {
  private DevicePath() {}

  /** Throws for a dependency that would hold blocks back, or spill them. */
  public static void check(ShuffleDependency<?, ?, ?> dependency) {
    if (dependency.serializer() instanceof DeviceBlockSerializer
        && (dependency.aggregator().isDefined() || dependency.keyOrdering().isDefined())) {
      throw new IllegalArgumentException(
          "A shuffle of device blocks can neither combine nor sort them; use DeviceShuffle.of, and"
              + " do that in the tasks");
    }
  }

  /** Under the old fetch protocol, Spark's transport could not ask for the bytes. */
  public static boolean serves(ShuffleDependency<?, ?, ?> dependency, FaroConf conf) {
    return dependency.serializer() instanceof DeviceBlockSerializer && !conf.oldFetchProtocol();
  }

  public static <K, V> Encoder<K, V> encoder(ShuffleDependency<K, V, ?> dependency, long mapId) {
    return (records, arena, output, checksums) ->
        write(records, dependency.partitioner(), mapId, arena, output);
  }

  private static <K, V> long write(
      Iterator<Product2<K, V>> records,
      Partitioner partitioner,
      long mapId,
      Arena arena,
      OutputBuilder output)
      throws IOException {
    long count = 0;
    for (; records.hasNext(); count++) {
      Product2<K, V> record = records.next();
      try (DeviceBlock block = Pairs.value(record._2())) {
        int key = Pairs.key(record._1());
        int partition =
            Objects.checkIndex(partitioner.getPartition(key), partitioner.numPartitions());
        var range =
            new BodyRange(mapId, block.length() == 0 ? 0 : store(block, output), block.length());
        byte[] description = new Description(key, range, block.metadata()).encode();
        arena.append(partition, description, Platform.BYTE_ARRAY_OFFSET, description.length);
        output.countBody(partition, block.length());
      }
    }
    return count;
  }

  private static long store(DeviceBlock block, OutputBuilder output) throws IOException {
    CudaDriver gpu = DeviceHeap.current().gpu;
    long address = block.awaitBytes(gpu);
    SharedExtent storable = block.backing.storable;
    return storable == null
        ? output.bodies(gpu).copy(address, block.length())
        : output.bodies(gpu).adopt(storable, address);
  }

  public static Decoder decoder(ShuffleDependency<?, ?, ?> dependency) {
    DeviceAllocator allocator = ((DeviceBlockSerializer) dependency.serializer()).allocator;
    return task -> new DeviceRecords(new Bodies(task), allocator, task);
  }
}
