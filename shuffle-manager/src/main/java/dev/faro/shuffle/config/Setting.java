package dev.faro.shuffle.config;

import dev.faro.transport.library.LibraryChoice;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;

/**
 * One of Faro's settings. The keys are public API.
 *
 * @param accepted describes the valid values, for error messages
 * @param parser throws {@link IllegalArgumentException} for anything else
 */
public record Setting<T>(String key, String accepted, Function<String, T> parser) {
  static final String PREFIX = "spark.shuffle.faro.";
  private static final long MAX_SIZE_BYTES = 1L << 50;
  private static final Pattern CLASS_NAME =
      Pattern.compile("\\p{javaJavaIdentifierStart}[\\p{javaJavaIdentifierPart}.]*");

  public static final Setting<Boolean> ENABLED = flag("enabled");
  public static final Setting<Long> HOST_SIZE = size("host.size");
  public static final Setting<Long> DEVICE_SIZE = size("device.size");
  public static final Setting<Long> MANAGED_SIZE = size("managed.size");
  public static final Setting<Long> NIC_SIZE = size("nic.size");
  public static final Setting<Boolean> REQUIRED = flag("required");
  public static final Setting<Boolean> TRUSTED_NETWORK = flag("trustedNetwork");
  public static final Setting<LibraryChoice> UCX_LIBRARY =
      new Setting<>(
          PREFIX + "ucx.library",
          "auto, bundled or system",
          text -> LibraryChoice.valueOf(text.toUpperCase(Locale.ROOT)));

  public static final Setting<String> UCX_PORTS =
      new Setting<>(
          PREFIX + "ucx.ports",
          "a range of ports such as 40000-40100",
          text -> {
            int[] ends =
                Stream.of(text.split("-", -1)).mapToInt(Integer::parseUnsignedInt).toArray();
            if (ends.length != 2 || ends[0] < 1 || ends[0] > ends[1] || ends[1] > 65_535) {
              throw new IllegalArgumentException("Not a range");
            }
            return ends[0] + "-" + ends[1];
          });

  public static final Setting<List<String>> RDMA_CARDS =
      new Setting<>(
          PREFIX + "rdma.cards",
          "none, or names such as mlx5_0,mlx5_1, without a port",
          text -> {
            List<String> names = Stream.of(text.split(",", -1)).map(String::trim).toList();
            if (!names.stream().allMatch(name -> name.matches("[\\w.-]+"))) {
              throw new IllegalArgumentException("Not a card's name");
            }
            return text.equalsIgnoreCase("none") ? List.of() : names;
          });

  public static final Setting<List<String>> BLOCK_ID_READERS =
      new Setting<>(
          PREFIX + "blockIdReaders",
          "class names or parts of them, separated by commas",
          text -> {
            List<String> names =
                Stream.of(text.split(",", -1))
                    .map(String::trim)
                    .filter(name -> !name.isEmpty())
                    .toList();
            if (!names.stream().allMatch(CLASS_NAME.asMatchPredicate())) {
              throw new IllegalArgumentException("Not a class name");
            }
            return names;
          });

  public static final List<Setting<?>> ALL =
      List.of(
          ENABLED,
          BLOCK_ID_READERS,
          HOST_SIZE,
          DEVICE_SIZE,
          MANAGED_SIZE,
          NIC_SIZE,
          RDMA_CARDS,
          REQUIRED,
          TRUSTED_NETWORK,
          UCX_LIBRARY,
          UCX_PORTS);

  private static Setting<Long> size(String name) {
    return new Setting<>(
        PREFIX + name,
        "a size such as 0, 512m or 4g",
        text -> {
          long bytes = JavaUtils.byteStringAsBytes(text);
          if (bytes < 0 || bytes > MAX_SIZE_BYTES) {
            throw new IllegalArgumentException("No machine has that much memory");
          }
          return bytes;
        });
  }

  private static Setting<Boolean> flag(String name) {
    return new Setting<>(
        PREFIX + name,
        "true or false",
        text ->
            switch (text.toLowerCase(Locale.ROOT)) {
              case "true" -> true;
              case "false" -> false;
              default -> throw new IllegalArgumentException("Not a boolean");
            });
  }

  Optional<T> read(SparkConf conf) {
    return conf.contains(key) ? Optional.of(parse(conf.get(key))) : Optional.empty();
  }

  /** Throws {@link IllegalArgumentException} for a bad value, and says what is accepted. */
  public T parse(String text) {
    try {
      return parser.apply(text.trim());
    } catch (IllegalArgumentException ignored) {
      throw new IllegalArgumentException(
          "Faro cannot use " + key + "=" + text + ": it accepts " + accepted);
    }
  }
}
