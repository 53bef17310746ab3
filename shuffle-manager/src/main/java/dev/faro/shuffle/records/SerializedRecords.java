package dev.faro.shuffle.records;

import dev.faro.shuffle.client.ReadTask;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.serializer.SerializerInstance;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;

/** Reads records with their serializer, opening a new stream each time the payloads hit EOF. */
final class SerializedRecords extends HeapRecords {
  private final SerializerInstance serializer;
  private @Nullable Iterator<Tuple2<Object, Object>> records;

  SerializedRecords(SerializerInstance serializer, PayloadStream stream, ReadTask task) {
    super(stream, task);
    this.serializer = serializer;
  }

  @Override
  boolean hasUndecoded() throws IOException {
    while (records == null || !records.hasNext()) {
      if (!stream.nextBlock()) {
        return false;
      }
      records = serializer.deserializeStream(stream).asKeyValueIterator();
    }
    return true;
  }

  @Override
  Product2<Object, Object> decode() {
    return Objects.requireNonNull(records).next();
  }
}
