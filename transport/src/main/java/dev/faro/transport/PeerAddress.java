package dev.faro.transport;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * How to reach one worker. As bytes, with big-endian numbers:
 *
 * <pre>
 * u64 id, u64 application, u64 host, u8 abilities, UCX's own address, u32 CRC32C
 * </pre>
 */
public final class PeerAddress {
  private static final int HEADER_BYTES = 3 * Long.BYTES + 1;

  private final long id;
  final long application;
  final Capabilities abilities;
  final byte[] ucx;

  PeerAddress(long id, long application, Capabilities abilities, byte[] ucx) {
    this.id = id;
    this.application = application;
    this.abilities = abilities;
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
            .putLong(abilities.host())
            .put(abilities.flags())
            .put(ucx)
            .array());
  }

  /** A random number, which tells this worker from any successor. */
  public long id() {
    return id;
  }
}
