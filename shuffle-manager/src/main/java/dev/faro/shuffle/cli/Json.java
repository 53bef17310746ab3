package dev.faro.shuffle.cli;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;

/** Writes JSON in ASCII. The commands run without Spark's jars, and so without Jackson. */
final class Json {
  private Json() {}

  /** Encodes maps, lists, integers and booleans as such, and anything else as a string. */
  static String of(Object value) {
    if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> of(entry.getKey()) + ": " + of(entry.getValue()))
          .collect(joining(", ", "{", "}"));
    }
    if (value instanceof List<?> list) {
      return list.stream().map(Json::of).collect(joining(", ", "[", "]"));
    }
    if (value instanceof Long || value instanceof Integer || value instanceof Boolean) {
      return value.toString();
    }
    return value.toString().chars().mapToObj(Json::escaped).collect(joining("", "\"", "\""));
  }

  private static String escaped(int c) {
    if (c == '"' || c == '\\') {
      return "\\" + (char) c;
    }
    return c < ' ' || c > '~' ? "\\u%04x".formatted(c) : Character.toString(c);
  }
}
