package dev.faro.shuffle.protocol;

import dev.faro.transport.PeerAddress;
import java.util.Base64;
import java.util.regex.Pattern;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * How to reach an executor's store, carried in the topology field of the location that its maps
 * report, as {@code faro3:port:address}. It is the same for all of them, so that Spark still groups
 * blocks by executor. A location without one holds files that Spark has migrated there.
 *
 * @param port of the executor's own block manager; a location may name the shuffle service's
 * @param address in Base64; null for an executor that UCX cannot reach
 */
public record ExecutorAddress(int port, @Nullable PeerAddress address, boolean ofAnotherVersion) {
  private static final String PREFIX = "faro3:";
  private static final Pattern ANY_VERSION = Pattern.compile("faro\\d+:");

  public static BlockManagerId addTo(BlockManagerId server, int port, @Nullable PeerAddress ucx) {
    String address =
        ucx == null ? "" : Base64.getEncoder().withoutPadding().encodeToString(ucx.toBytes());
    return BlockManagerId.apply(
        server.executorId(),
        server.host(),
        server.port(),
        Option.apply(PREFIX + port + ":" + address));
  }

  /**
   * Returns null for a location of migrated files. An address that cannot be parsed leads to
   * Spark's transport.
   */
  public static @Nullable ExecutorAddress read(BlockManagerId location) {
    String text = location.topologyInfo().isEmpty() ? "" : location.topologyInfo().get();
    if (!text.startsWith(PREFIX)) {
      return ANY_VERSION.matcher(text).lookingAt()
          ? new ExecutorAddress(location.port(), null, true)
          : null;
    }
    try {
      int colon = text.indexOf(':', PREFIX.length());
      byte[] address = Base64.getDecoder().decode(text.substring(colon + 1));
      return new ExecutorAddress(
          Integer.parseInt(text, PREFIX.length(), colon, 10),
          address.length == 0 ? null : PeerAddress.fromBytes(address),
          false);
    } catch (IllegalArgumentException | IndexOutOfBoundsException damaged) {
      return new ExecutorAddress(location.port(), null, false);
    }
  }
}
