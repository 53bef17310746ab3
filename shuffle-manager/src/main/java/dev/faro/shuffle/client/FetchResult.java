package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.FetchResponse;
import java.util.List;

/**
 * A response and its bytes, which are valid until the fetch is closed.
 *
 * @param chunks hold the response's ranges, in order
 */
public record FetchResult(FetchResponse response, List<Chunk> chunks) {
  /** Contiguous bytes. Frames are whole and in host memory; device bytes may be in any memory. */
  public record Chunk(long address, int length) {}
}
