package dev.faro.transport;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** How to reach one worker: a random id, which tells it from any successor, and UCX's address. */
public final class PeerAddress {
  private final long id;
  private final byte[] ucx;

  PeerAddress(long id, byte[] ucx) {
    this.id = id;
    this.ucx = ucx;
  }

  /** Reads what {@link #toBytes} wrote. */
  public static PeerAddress fromBytes(byte[] bytes) {
    if (bytes.length <= Long.BYTES) {
      throw new IllegalArgumentException("A UCX address cannot have " + bytes.length + " bytes");
    }
    return new PeerAddress(
        ByteBuffer.wrap(bytes).getLong(), Arrays.copyOfRange(bytes, Long.BYTES, bytes.length));
  }

  public byte[] toBytes() {
    return ByteBuffer.allocate(Long.BYTES + ucx.length).putLong(id).put(ucx).array();
  }

  public long id() {
    return id;
  }

  byte[] ucx() {
    return ucx;
  }
}
