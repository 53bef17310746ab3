package dev.faro.shuffle.cli;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import dev.faro.transport.PeerAddress;
import java.util.ArrayDeque;
import java.util.Base64;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The command line of {@code perf}. */
record PerfOptions(
    MemoryKind from,
    MemoryKind to,
    List<Integer> sizes,
    int gpu,
    String address,
    boolean serve,
    @Nullable PeerAddress peer) {
  /** The number of transfers in flight. Each uses its own part of the memory, called a lane. */
  static final int LANES = 4;

  static final String NO_NETWORK = "none";

  private static final int MAX_SIZE_BYTES = 256 << 20;
  private static final Pattern SIZE = Pattern.compile("(\\d{1,9})([km]?)");

  static PerfOptions parse(List<String> arguments) {
    Map<String, String> values = new HashMap<>();
    values.put("--from", "host");
    values.put("--to", "host");
    values.put("--sizes", "4k,64k,1m,16m,64m");
    values.put("--gpu", "0");
    values.put("--address", "127.0.0.1");
    values.put("--peer", "");
    boolean serve = false;
    for (Deque<String> rest = new ArrayDeque<>(arguments); !rest.isEmpty(); ) {
      String name = rest.remove();
      if (name.equals("--serve")) {
        serve = true;
      } else if (!values.containsKey(name)) {
        throw new IllegalArgumentException(
            "unknown option '" + name + "'; --help lists the options");
      } else if (rest.isEmpty()) {
        throw new IllegalArgumentException(name + " needs a value");
      } else {
        values.put(name, rest.remove());
      }
    }
    Function<String, MemoryKind> kind = text -> MemoryKind.valueOf(text.toUpperCase(Locale.ROOT));
    Function<String, List<Integer>> sizes =
        text -> Stream.of(text.split(",", -1)).map(PerfOptions::size).toList();
    Function<String, PeerAddress> token =
        text -> PeerAddress.fromBytes(Base64.getUrlDecoder().decode(text));
    boolean hasPeer = !"".equals(values.get("--peer"));
    return new PerfOptions(
        read(values, "--from", "host, device or managed", kind),
        read(values, "--to", "host, device or managed", kind),
        read(values, "--sizes", "sizes from 1 to 256m, such as 64,8k,1m", sizes),
        read(values, "--gpu", "an ordinal", Integer::parseUnsignedInt),
        requireNonNull(values.get("--address")),
        serve,
        hasPeer ? read(values, "--peer", "the token that --serve prints", token) : null);
  }

  private static <T> T read(
      Map<String, String> values, String name, String accepted, Function<String, T> parser) {
    try {
      return parser.apply(values.get(name));
    } catch (IllegalArgumentException ignored) {
      throw new IllegalArgumentException(
          "%s is '%s', but must be %s".formatted(name, values.get(name), accepted));
    }
  }

  private static int size(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    long bytes =
        size.matches()
            ? Long.parseLong(size.group(1))
                << (size.group(2).isEmpty() ? 0 : size.group(2).equals("k") ? 10 : 20)
            : 0;
    if (bytes < 1 || bytes > MAX_SIZE_BYTES) {
      throw new IllegalArgumentException(text);
    }
    return (int) bytes;
  }

  /** A GPU get is faster than a request's round trip, so a GPU lane holds several gets. */
  long laneBytes() {
    return Pool.align(Math.max(4 << 20, Collections.max(sizes)))
        * (from == MemoryKind.DEVICE ? 4 : 1);
  }

  /** Returns the options that the server's process must share with this one. */
  List<String> forServer() {
    String list = sizes.stream().map(Object::toString).collect(joining(","));
    return List.of("--from", from.name(), "--gpu", "" + gpu, "--address", address, "--sizes", list);
  }
}
