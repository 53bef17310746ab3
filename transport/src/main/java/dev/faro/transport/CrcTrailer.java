package dev.faro.transport;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A CRC32C at the end of some bytes. UCX takes addresses and keys with no length and does not check
 * them, so damaged ones must not reach it.
 */
final class CrcTrailer {
  private CrcTrailer() {}

  static byte[] add(byte[] bytes) {
    return ByteBuffer.allocate(bytes.length + Integer.BYTES)
        .put(bytes)
        .putInt(checksum(bytes, bytes.length))
        .array();
  }

  /** Returns the bytes without their checksum, or null if the checksum does not match. */
  static @Nullable ByteBuffer remove(byte[] bytes) {
    int length = bytes.length - Integer.BYTES;
    return length < 0 || ByteBuffer.wrap(bytes).getInt(length) != checksum(bytes, length)
        ? null
        : ByteBuffer.wrap(bytes, 0, length);
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
