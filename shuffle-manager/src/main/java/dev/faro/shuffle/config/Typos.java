package dev.faro.shuffle.config;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.unsafe.types.UTF8String;

/** Finds the setting that a key outside Faro's names was probably meant to be. */
final class Typos {
  private static final int MAX_EDITS = 2;

  /** Matches a key such as {@code spark.faro.host.size}, and captures what follows "faro". */
  private static final Pattern AFTER_FARO = Pattern.compile("(?:.*\\.)?faro\\.(.+)");

  private Typos() {}

  /** Returns empty for one of Faro's keys, and for a key that has nothing to do with Faro. */
  static Optional<String> intendedKey(String key) {
    List<String> known = Setting.ALL.stream().map(Setting::key).toList();
    if (known.contains(key)) {
      return Optional.empty();
    }
    String lower = key.toLowerCase(Locale.ROOT);
    Matcher afterFaro = AFTER_FARO.matcher(lower);
    String written = afterFaro.matches() ? Setting.PREFIX + afterFaro.group(1) : lower;
    // Nothing else uses these prefixes, so any name under them is a mistake.
    boolean certain = lower.startsWith("spark.faro.") || lower.startsWith(Setting.PREFIX);
    return known.stream()
        .filter(candidate -> certain || isClose(written, candidate))
        .min(
            Comparator.comparingInt(
                candidate -> isCutShort(written, candidate) ? 0 : edits(written, candidate)));
  }

  private static boolean isCutShort(String written, String key) {
    return key.toLowerCase(Locale.ROOT).startsWith(written);
  }

  private static boolean isClose(String written, String key) {
    return Math.abs(written.length() - key.length()) <= MAX_EDITS
        && edits(written, key) <= MAX_EDITS;
  }

  private static int edits(String written, String key) {
    return UTF8String.fromString(written)
        .levenshteinDistance(UTF8String.fromString(key.toLowerCase(Locale.ROOT)));
  }
}
