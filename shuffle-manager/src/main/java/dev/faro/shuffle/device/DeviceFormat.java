package dev.faro.shuffle.device;

import dev.faro.memory.CudaDriver;
import dev.faro.shuffle.client.FetchScheduler;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.RowChecksums;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.records.RecordIterator;
import dev.faro.shuffle.records.ShuffleFormat;
import dev.faro.shuffle.records.WriteBuffer;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.DeviceHeap;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.collection.Iterator;

/**
 * The format of device blocks. A map stores each block's bytes as they are, and writes a {@link
 * BlockDescriptor} like a row. A reducer reads the descriptors, allocates, and then fetches the
 * bytes, which lets a get write straight into memory of the right size.
 */
record DeviceFormat<K, V>(ShuffleDependency<K, V, ?> dependency, BlockStore store)
    implements ShuffleFormat<K, V> {
  /** Caps the size estimate: the driver's size includes device bytes, but frames do not. */
  private static final int ESTIMATED_DESCRIPTOR_BYTES = 8 << 10;

  @Override
  public long write(
      Iterator<Product2<K, V>> records,
      WriteBuffer writeBuffer,
      MapOutputWriter output,
      RowChecksums checksums)
      throws IOException {
    Partitioner partitioner = dependency.partitioner();
    long count = 0;
    for (; records.hasNext(); count++) {
      Product2<K, V> record = records.next();
      try (DeviceBlock block = BlockChecks.value(record._2())) {
        int key = BlockChecks.key(record._1());
        int partition =
            Objects.checkIndex(partitioner.getPartition(key), partitioner.numPartitions());
        long position = block.length() == 0 ? 0 : storeBytes(block, partition, output);
        ByteRange range = new ByteRange(output.mapId(), position, block.length());
        byte[] descriptor = new BlockDescriptor(key, range, block.metadata()).encode();
        writeBuffer.append(partition, descriptor, Platform.BYTE_ARRAY_OFFSET, descriptor.length);
      }
    }
    return count;
  }

  private static long storeBytes(DeviceBlock block, int partition, MapOutputWriter output)
      throws IOException {
    CudaDriver gpu = DeviceHeap.current().gpu;
    long address = block.awaitBytes(gpu);
    return output.addDeviceBytes(partition, block.buffer, address, block.length(), gpu);
  }

  @Override
  public RecordIterator read(ReadTask task) {
    FetchScheduler descriptors = FetchScheduler.ofFrames(task, ESTIMATED_DESCRIPTOR_BYTES);
    return new DeviceRecords(descriptors, ReceiveMemory.of(dependency), store);
  }
}
