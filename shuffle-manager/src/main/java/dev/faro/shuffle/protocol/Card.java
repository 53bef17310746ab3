package dev.faro.shuffle.protocol;

import dev.faro.transport.PeerAddress;
import java.util.Base64;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * An executor's UCX address, carried in the topology field of the location that its maps report. It
 * is the same for all of them, so that Spark still groups blocks by executor.
 */
public final class Card {
  private static final String PREFIX = "faro1:";

  private Card() {}

  public static BlockManagerId stamp(BlockManagerId executor, PeerAddress address) {
    String card = PREFIX + Base64.getEncoder().withoutPadding().encodeToString(address.toBytes());
    return BlockManagerId.apply(
        executor.executorId(), executor.host(), executor.port(), Option.apply(card));
  }

  public static boolean isOfAnotherVersion(BlockManagerId location) {
    Option<String> card = location.topologyInfo();
    return card.isDefined() && card.get().matches("faro\\d+:.*") && !card.get().startsWith(PREFIX);
  }

  /** Returns null for an executor that UCX cannot reach. */
  public static @Nullable PeerAddress read(BlockManagerId location) {
    Option<String> card = location.topologyInfo();
    if (card.isEmpty() || !card.get().startsWith(PREFIX)) {
      return null;
    }
    try {
      return PeerAddress.fromBytes(
          Base64.getDecoder().decode(card.get().substring(PREFIX.length())));
    } catch (IllegalArgumentException notOurs) {
      return null;
    }
  }
}
