package dev.faro.shuffle.records;

import dev.faro.shuffle.client.ReadTask;
import java.io.IOException;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import scala.Product2;
import scala.Tuple2;

/**
 * Reads SQL rows without their serializer. Like that serializer, it reuses one row object and
 * returns a dummy key. The bytes are on the heap, since a caller may keep the last row.
 */
final class RowRecords extends HeapRecords {
  private final UnsafeRow row;
  private final Product2<Object, Object> pair;
  private byte[] bytes = new byte[1024];

  RowRecords(int fields, PayloadStream stream, ReadTask task) {
    super(stream, task);
    row = new UnsafeRow(fields);
    pair = new Tuple2<>(0, row);
  }

  @Override
  boolean hasUndecoded() throws IOException {
    return stream.hasMore();
  }

  @Override
  Product2<Object, Object> decode() throws IOException {
    int length = stream.readInt();
    if (stream.pointTo(row, length)) {
      return pair;
    }
    if (length > bytes.length || length < 0) {
      bytes = new byte[length];
    }
    stream.readFully(bytes, Platform.BYTE_ARRAY_OFFSET, length);
    row.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET, length);
    return pair;
  }
}
