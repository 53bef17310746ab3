package dev.faro.shuffle.device;

import dev.faro.shuffle.protocol.ByteRange;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * What a reducer must know of a device block before it can fetch the bytes. Descriptors are a map's
 * ordinary, checksummed output. In big-endian numbers:
 *
 * <pre>
 * i32 key, i64 map id, i64 position, i64 length, i32 length of the metadata, the metadata
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record BlockDescriptor(int key, ByteRange range, byte[] metadata) {
  private static final int FIXED_BYTES = 32;

  byte[] encode() {
    return ByteBuffer.allocate(FIXED_BYTES + metadata.length)
        .putInt(key)
        .putLong(range.mapId())
        .putLong(range.position())
        .putLong(range.length())
        .putInt(metadata.length)
        .put(metadata)
        .array();
  }

  static BlockDescriptor read(DataInputStream in) throws IOException {
    int key = in.readInt();
    ByteRange range = new ByteRange(in.readLong(), in.readLong(), in.readLong());
    byte[] metadata = new byte[in.readInt()];
    in.readFully(metadata);
    return new BlockDescriptor(key, range, metadata);
  }
}
