package dev.faro.shuffle.records;

import dev.faro.shuffle.client.FetchScheduler;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.RowChecksums;
import dev.faro.shuffle.compat.SqlRows;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.Serializer;
import scala.Product2;
import scala.collection.Iterator;

/** The format of SQL rows, and of all other records that their serializer turns into bytes. */
public record RowFormat<K, V>(
    ShuffleDependency<K, V, ?> dependency,
    Serializer serializer,
    TaskContext context,
    FaroConf conf)
    implements ShuffleFormat<K, V> {
  @Override
  public long write(
      Iterator<Product2<K, V>> records,
      WriteBuffer writeBuffer,
      MapOutputWriter output,
      RowChecksums checksums)
      throws IOException {
    return new RecordWriter<>(dependency, serializer, checksums, writeBuffer)
        .write(records, context, conf.maxOpenStreams());
  }

  @Override
  public RecordIterator read(ReadTask task) {
    FetchScheduler scheduler = FetchScheduler.ofFrames(task, Long.MAX_VALUE);
    SqlRows rows = SqlRows.of(dependency);
    if (rows != null) {
      return new RowRecords(rows.fields(), new PayloadStream(scheduler, false), task);
    }
    boolean streamPerBlock = !serializer.supportsRelocationOfSerializedObjects();
    return new SerializedRecords(
        serializer.newInstance(), new PayloadStream(scheduler, streamPerBlock), task);
  }
}
