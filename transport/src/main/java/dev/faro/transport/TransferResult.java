package dev.faro.transport;

import dev.faro.transport.ucx.Link;
import java.util.List;

/**
 * What a pull brought.
 *
 * @param reply the server's own words
 * @param gets in order and back to back
 */
@SuppressWarnings("ArrayRecordComponent") // Passed on once, and never compared.
public record TransferResult(byte[] reply, List<Get> gets) {
  /** A finished get. Its bytes are at the offset in the host targets, or in the device targets. */
  public record Get(long offset, int length, boolean onDevice, Link link) {}
}
