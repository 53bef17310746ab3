package dev.faro.transport;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * How to reach one worker. As bytes, with big-endian numbers:
 *
 * <pre>
 * u64 id, u64 application, u64 host, u8 capabilities, UCX's own address, u32 CRC32C
 * </pre>
 */
public final class PeerAddress {
  private static final int HEADER_BYTES = 3 * Long.BYTES + 1;

  private final long id;
  final long application;
  final Capabilities capabilities;
  final byte[] ucx;

  PeerAddress(long id, long application, Capabilities capabilities, byte[] ucx) {
    this.id = id;
    this.application = application;
    this.capabilities = capabilities;
    this.ucx = ucx;
  }

  /** Reads what {@link #toBytes} wrote. */
  public static PeerAddress fromBytes(byte[] bytes) {
    ByteBuffer in = CrcTrailer.remove(bytes);
    if (in == null || in.remaining() <= HEADER_BYTES) {
      throw new IllegalArgumentException("its UCX address is damaged");
    }
    return new PeerAddress(
        in.getLong(),
        in.getLong(),
        Capabilities.of(in.getLong(), in.get()),
        Arrays.copyOfRange(bytes, HEADER_BYTES, in.limit()));
  }

  public byte[] toBytes() {
    return CrcTrailer.add(
        ByteBuffer.allocate(HEADER_BYTES + ucx.length)
            .putLong(id)
            .putLong(application)
            .putLong(capabilities.host())
            .put(capabilities.flags())
            .put(ucx)
            .array());
  }

  /** Returns a random id, which distinguishes this worker from a later one at the same address. */
  public long id() {
    return id;
  }
}
