package dev.faro.shuffle.client.source;

import dev.faro.memory.Target;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.CorruptBlockException;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.LinkCompression;
import java.io.IOException;

/** Restores the bytes of a response that a peer may have compressed for the link. */
final class Decompression {
  private Decompression() {}

  /** The bytes have arrived at the start of the buffer. Returns how many it holds now. */
  static int inPlace(FetchRequest request, FetchResponse response, Target buffer, int received)
      throws CorruptBlockException {
    try {
      int length =
          LinkCompression.decompress(
              buffer.address(), received, buffer.length(), request.codec(), response.chunks());
      Counter.READ_SAVED.addForShuffle(request.shuffleId(), length - received);
      return length;
    } catch (IOException e) {
      throw new CorruptBlockException(
          request.ranges().get(0).mapId(), "is damaged (" + e.getMessage() + ")");
    }
  }
}
