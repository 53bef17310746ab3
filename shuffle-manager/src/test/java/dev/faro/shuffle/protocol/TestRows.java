package dev.faro.shuffle.protocol;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.SplittableRandom;
import org.apache.spark.sql.catalyst.expressions.codegen.UnsafeRowWriter;
import org.apache.spark.unsafe.types.UTF8String;

/** Random SQL rows, as Faro's writer lays them out: a length, and then the row. */
final class TestRows {
  private static final String[] WORDS = {"", "air", "rail", "deliver in person", "take back"};

  private TestRows() {}

  /** Returns whole rows of so many numbers and strings, with at least so many bytes in all. */
  static byte[] of(int numbers, int strings, int bytes, SplittableRandom random) {
    ByteArrayOutputStream rows = new ByteArrayOutputStream();
    UnsafeRowWriter writer = new UnsafeRowWriter(numbers + strings);
    while (rows.size() < bytes) {
      writer.reset();
      writer.zeroOutNullBytes();
      for (int field = 0; field < numbers + strings; field++) {
        if (random.nextInt(50) == 0) {
          writer.setNullAt(field);
        } else if (field < numbers) {
          writer.write(field, random.nextLong(1L << (4 + 6 * (field % 4))));
        } else {
          writer.write(field, UTF8String.fromString(WORDS[random.nextInt(WORDS.length)]));
        }
      }
      byte[] row = writer.getRow().getBytes();
      rows.writeBytes(
          ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(row.length).array());
      rows.writeBytes(row);
    }
    return rows.toByteArray();
  }
}
