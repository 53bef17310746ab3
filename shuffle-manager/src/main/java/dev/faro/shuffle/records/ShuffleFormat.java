package dev.faro.shuffle.records;

import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.RowChecksums;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import org.apache.spark.ShuffleDependency;
import scala.Product2;
import scala.collection.Iterator;

/**
 * Converts between a shuffle's records and bytes. Everything below it, from storing to fetching, is
 * the same for all formats.
 */
public interface ShuffleFormat<K, V> {
  /** Writes one map task's records, and returns how many that was after any combining. */
  long write(
      Iterator<Product2<K, V>> records,
      WriteBuffer writeBuffer,
      MapOutputWriter output,
      RowChecksums checksums)
      throws IOException;

  /** Lists one reduce task's blocks, and fetches nothing yet. */
  RecordIterator read(ReadTask task);

  /** Implemented by a serializer instance whose shuffles have a format of their own. */
  interface Provider {
    <K, V> ShuffleFormat<K, V> formatFor(ShuffleDependency<K, V, ?> dependency, BlockStore store);
  }
}
