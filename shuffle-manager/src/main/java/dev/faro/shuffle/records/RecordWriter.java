package dev.faro.shuffle.records;

import dev.faro.shuffle.compat.RowChecksums;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.compat.SqlRows;
import java.io.IOException;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.util.collection.ExternalSorter;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * Serializes one map task's records into the write buffer, in the cheapest way that their
 * serializer allows. Spark reuses the record objects wherever the sort shuffle would not keep them,
 * so they are kept only where it would.
 */
final class RecordWriter<K, V, C> {
  private static final ClassTag<Object> ANY = ClassTag$.MODULE$.Any();

  private final ShuffleDependency<K, V, C> dependency;
  private final Serializer serializer;
  private final Partitioner partitioner;
  private final int partitions;
  private final RowChecksums checksums;
  private final WriteBuffer writeBuffer;
  private long count;

  RecordWriter(
      ShuffleDependency<K, V, C> dependency,
      Serializer serializer,
      RowChecksums checksums,
      WriteBuffer writeBuffer) {
    this.serializer = serializer;
    this.dependency = dependency;
    this.partitioner = dependency.partitioner();
    this.partitions = partitioner.numPartitions();
    this.checksums = checksums;
    this.writeBuffer = writeBuffer;
  }

  /** Returns how many records were written, after any combining. */
  long write(Iterator<Product2<K, V>> records, TaskContext context, int maxOpenStreams)
      throws IOException {
    SqlRows rows = SqlRows.of(dependency);
    if (rows != null) {
      copyRows(records, rows);
    } else if (dependency.mapSideCombine()) {
      writeSorted(records, context);
    } else if (serializer.supportsRelocationOfSerializedObjects()) {
      writeToOneStream(records);
    } else if (partitions <= maxOpenStreams) {
      writeToOpenStreams(records);
    } else {
      writeSorted(records, context);
    }
    return count;
  }

  private int route(Object key, Object value) {
    int partition = partitioner.getPartition(key);
    if (partition < 0 || partition >= partitions) {
      throw new IndexOutOfBoundsException(
          "%s chose partition %d of %d"
              .formatted(partitioner.getClass().getName(), partition, partitions));
    }
    checksums.update(partition, key, value);
    count++;
    return partition;
  }

  private void copyRows(Iterator<Product2<K, V>> records, SqlRows rows) throws IOException {
    long rowBytes = 0;
    while (records.hasNext()) {
      Product2<K, V> record = records.next();
      UnsafeRow row = (UnsafeRow) record._2();
      int partition = route(record._1(), row);
      writeBuffer.appendRow(
          partition, row.getBaseObject(), row.getBaseOffset(), row.getSizeInBytes());
      rowBytes += row.getSizeInBytes();
    }
    if (count > 0) {
      rows.reportWritten(rowBytes);
    }
  }

  private void writeToOneStream(Iterator<Product2<K, V>> records) {
    BlockStream target = new BlockStream(writeBuffer, BlockStream.NOWHERE);
    SerializationStream stream = serializer.newInstance().serializeStream(target);
    while (records.hasNext()) {
      Product2<K, V> record = records.next();
      target.switchTo(route(record._1(), record._2()));
      serialize(record, stream);
      stream.flush();
    }
    target.switchTo(BlockStream.NOWHERE);
    stream.close();
  }

  private void writeToOpenStreams(Iterator<Product2<K, V>> records) {
    SerializerInstance instance = serializer.newInstance();
    SerializationStream[] streams = new SerializationStream[partitions];
    while (records.hasNext()) {
      Product2<K, V> record = records.next();
      int partition = route(record._1(), record._2());
      if (streams[partition] == null) {
        streams[partition] = instance.serializeStream(new BlockStream(writeBuffer, partition));
      }
      serialize(record, streams[partition]);
    }
    for (SerializationStream stream : streams) {
      if (stream != null) {
        stream.close();
      }
    }
  }

  /** Spark's sorter combines, groups by partition, and spills under the task's memory manager. */
  private void writeSorted(Iterator<Product2<K, V>> records, TaskContext context) {
    ExternalSorter<K, V, C> sorter =
        SparkShims.sorter(
            context,
            dependency.mapSideCombine() ? dependency.aggregator() : Option.empty(),
            Option.apply(partitioner),
            Option.empty(),
            serializer,
            checksums);
    try {
      sorter.insertAll(records);
      SerializerInstance instance = serializer.newInstance();
      for (var blocks = sorter.partitionedIterator(); blocks.hasNext(); ) {
        Tuple2<Object, Iterator<Product2<K, C>>> block = blocks.next();
        writeBlock((Integer) block._1(), block._2(), instance);
      }
      TaskMetrics metrics = context.taskMetrics();
      metrics.incMemoryBytesSpilled(sorter.memoryBytesSpilled());
      metrics.incDiskBytesSpilled(sorter.diskBytesSpilled());
      metrics.incPeakExecutionMemory(sorter.peakMemoryUsedBytes());
    } finally {
      sorter.stop();
    }
  }

  private void writeBlock(
      int partition, Iterator<Product2<K, C>> records, SerializerInstance instance) {
    if (records.hasNext()) {
      SerializationStream stream =
          instance.serializeStream(new BlockStream(writeBuffer, partition));
      for (; records.hasNext(); count++) {
        serialize(records.next(), stream);
      }
      stream.close();
    }
  }

  private static void serialize(Product2<?, ?> record, SerializationStream stream) {
    stream.writeKey(record._1(), ANY);
    stream.writeValue(record._2(), ANY);
  }
}
