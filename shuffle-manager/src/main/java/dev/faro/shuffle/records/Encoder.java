package dev.faro.shuffle.records;

import dev.faro.shuffle.compat.RowChecksums;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.serializer.Serializer;
import scala.Product2;
import scala.collection.Iterator;

/** Turns one map task's records into output. */
public interface Encoder<K, V> {
  /** Returns how many records were written, after any combining. */
  long write(
      Iterator<Product2<K, V>> records,
      WriteBuffer writeBuffer,
      MapOutputWriter output,
      RowChecksums checksums)
      throws IOException;

  /** For records that their dependency's serializer can turn into bytes. */
  static <K, V> Encoder<K, V> serializing(
      ShuffleDependency<K, V, ?> dependency,
      Serializer serializer,
      TaskContext context,
      FaroConf conf) {
    return (records, writeBuffer, output, checksums) ->
        new RecordWriter<>(dependency, serializer, checksums, writeBuffer)
            .write(records, context, conf.maxOpenStreams());
  }
}
