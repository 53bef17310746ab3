package dev.faro.shuffle.records;

import dev.faro.shuffle.client.FetchScheduler;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.SqlRows;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.serializer.Serializer;

/** Turns one reduce task's blocks into records. */
public interface Decoder {
  /** Lists the blocks, and fetches nothing yet. */
  RecordIterator open(ReadTask task);

  /** For records that their dependency's serializer turned into bytes. */
  static Decoder deserializing(ShuffleDependency<?, ?, ?> dependency, Serializer serializer) {
    SqlRows rows = SqlRows.of(dependency);
    if (rows != null) {
      return task ->
          new RowRecords(rows.fields(), new PayloadStream(FetchScheduler.of(task), false), task);
    }
    boolean oneStream = serializer.supportsRelocationOfSerializedObjects();
    return task ->
        new SerializedRecords(
            serializer.newInstance(), new PayloadStream(FetchScheduler.of(task), !oneStream), task);
  }
}
