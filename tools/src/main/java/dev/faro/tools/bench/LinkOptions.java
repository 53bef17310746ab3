package dev.faro.tools.bench;

import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.launcher.Link;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code --link} and {@code --delay}. */
final class LinkOptions {
  private static final String NUMBER = "[0-9]+(?:\\.[0-9]+)?";
  private static final Pattern RATE = Pattern.compile("(" + NUMBER + ")([kmg]bit)");
  private static final Map<String, Double> UNITS = Map.of("kbit", 1e3, "mbit", 1e6, "gbit", 1e9);

  private LinkOptions() {}

  /** Returns the link, or nothing if neither option is given. */
  static Optional<Link> parse(Arguments arguments) {
    if (!arguments.has("--link") && !arguments.has("--delay")) {
      return Optional.empty();
    }
    for (String other : List.of("--master", "--rapids")) {
      if (arguments.has(other)) {
        throw new CommandException("--link and --delay cannot be combined with " + other);
      }
    }
    return Optional.of(
        new Link(
            arguments.text("--link").map(LinkOptions::bitsPerSecond).orElse(0L),
            arguments.text("--delay").map(LinkOptions::micros).orElse(0L)));
  }

  private static long bitsPerSecond(String text) {
    Matcher rate = RATE.matcher(text.toLowerCase(Locale.ROOT));
    double bits =
        rate.matches()
            ? Double.parseDouble(rate.group(1)) * UNITS.getOrDefault(rate.group(2), 0.0)
            : 0;
    if (bits < 100e3 || bits > 100e9) {
      throw Arguments.rejected("--link", text, "a rate from 100kbit to 100gbit, such as 100mbit");
    }
    return Math.round(bits);
  }

  private static long micros(String millis) {
    if (!millis.matches(NUMBER) || Double.parseDouble(millis) > 1000) {
      throw Arguments.rejected("--delay", millis, "a number of milliseconds from 0 to 1000");
    }
    return Math.round(Double.parseDouble(millis) * 1000);
  }
}
