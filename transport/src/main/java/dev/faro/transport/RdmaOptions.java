package dev.faro.transport;

import java.util.List;
import java.util.Optional;

/**
 * What a {@link Transport} asks of RDMA cards.
 *
 * @param cards the names of the only cards that may be used, if the user gave any list
 * @param bufferBytes how much host memory must be registered for fetches, besides map output
 */
public record RdmaOptions(Optional<List<String>> cards, long bufferBytes) {
  public static final RdmaOptions ANY_CARD = new RdmaOptions(Optional.empty(), 0);
}
