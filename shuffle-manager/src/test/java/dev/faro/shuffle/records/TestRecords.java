package dev.faro.shuffle.records;

import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.client.TestShuffle;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import scala.reflect.ClassTag$;

/** Byte arrays as the records of a {@link TestShuffle}, in each of the two formats. */
enum TestRecords {
  ROWS {
    @Override
    byte[] block(List<?> records) {
      ByteArrayOutputStream block = new ByteArrayOutputStream();
      for (Object record : records) {
        byte[] row = (byte[]) record;
        block.writeBytes(
            ByteBuffer.allocate(4).order(ByteOrder.nativeOrder()).putInt(row.length).array());
        block.writeBytes(row);
      }
      return block.toByteArray();
    }

    @Override
    RecordIterator create(TestShuffle shuffle, ReadTask task, int start, int end) {
      return new RowRecords(0, new PayloadStream(shuffle.scheduler(task, start, end), false), task);
    }

    @Override
    byte[] next(RecordIterator records) {
      UnsafeRow row = (UnsafeRow) records.next()._2();
      // A row must outlast a look at whether another follows.
      records.hasNext();
      return row.getBytes().clone();
    }
  },

  /** Java serialization needs a stream for each block, so it shows a misplaced block boundary. */
  SERIALIZED {
    @Override
    byte[] block(List<?> records) {
      ByteArrayOutputStream block = new ByteArrayOutputStream();
      if (!records.isEmpty()) {
        try (SerializationStream stream = serializer().serializeStream(block)) {
          for (Object record : records) {
            stream.writeKey(0, ClassTag$.MODULE$.Any());
            stream.writeValue(record, ClassTag$.MODULE$.Any());
          }
        }
      }
      return block.toByteArray();
    }

    @Override
    RecordIterator create(TestShuffle shuffle, ReadTask task, int start, int end) {
      return new SerializedRecords(
          serializer(), new PayloadStream(shuffle.scheduler(task, start, end), true), task);
    }

    @Override
    byte[] next(RecordIterator records) {
      return (byte[]) records.next()._2();
    }
  };

  abstract byte[] block(List<?> records);

  abstract RecordIterator create(TestShuffle shuffle, ReadTask task, int start, int end);

  abstract byte[] next(RecordIterator records);

  /** Opens a reader of a range of partitions. */
  RecordIterator open(TestShuffle shuffle, int start, int end) {
    RecordIterator records = create(shuffle, shuffle.task(), start, end);
    records.start();
    return records;
  }

  /** Returns a record of so many 8-byte words, which compresses by about half. */
  static byte[] record(SplittableRandom random, int words) {
    ByteBuffer bytes = ByteBuffer.allocate(8 * words);
    while (bytes.position() < 4 * words) {
      bytes.putInt(random.nextInt());
    }
    return bytes.array();
  }

  private static SerializerInstance serializer() {
    return new JavaSerializer(new SparkConf(false)).newInstance();
  }
}
