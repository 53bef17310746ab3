package dev.faro.transport;

import dev.faro.transport.ucx.Link;
import java.util.List;

/**
 * The result of a finished transfer.
 *
 * @param reply the bytes that the {@link RequestHandler} sent with its response
 * @param gets the gets in order of offset, with no gaps between them
 * @param startNanos when the first of their bytes could have arrived, a round trip after they began
 * @param endNanos when the last get ended
 */
@SuppressWarnings("ArrayRecordComponent") // Results are never compared.
public record TransferResult(byte[] reply, List<Get> gets, long startNanos, long endNanos) {
  public long bytes() {
    return gets.stream().mapToLong(Get::length).sum();
  }

  TransferResult between(long start, long end) {
    return new TransferResult(reply, gets, start, end);
  }

  /** A finished get. Its bytes are at the offset in the host targets, or in the device targets. */
  public record Get(long offset, int length, boolean onDevice, Link link) {}
}
