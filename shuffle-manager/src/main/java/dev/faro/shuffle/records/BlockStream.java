package dev.faro.shuffle.records;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import org.apache.spark.unsafe.Platform;

/** Appends a serializer's bytes to one partition of the write buffer at a time. */
final class BlockStream extends OutputStream {
  /** A partition that discards bytes, such as those that a shared stream writes on close. */
  static final int NOWHERE = -1;

  private final WriteBuffer writeBuffer;
  private final byte[] one = new byte[1];
  private int partition;

  BlockStream(WriteBuffer writeBuffer, int partition) {
    this.writeBuffer = writeBuffer;
    this.partition = partition;
  }

  void switchTo(int partition) {
    this.partition = partition;
  }

  @Override
  public void write(int value) throws IOException {
    one[0] = (byte) value;
    write(one, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, bytes.length);
    if (partition != NOWHERE) {
      writeBuffer.append(partition, bytes, (long) Platform.BYTE_ARRAY_OFFSET + offset, length);
    }
  }
}
