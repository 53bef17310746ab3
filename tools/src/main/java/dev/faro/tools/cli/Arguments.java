package dev.faro.tools.cli;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A command line of {@code --name value}, {@code --name=value} and {@code --flag} words. */
public final class Arguments {
  private final Map<String, List<String>> values = new HashMap<>();

  public Arguments(List<String> words, Set<String> options, Set<String> flags) {
    Deque<String> rest = new ArrayDeque<>(words);
    while (!rest.isEmpty()) {
      String word = rest.remove();
      String[] parts = word.split("=", 2);
      String name = parts[0];
      String value;
      if (flags.contains(word)) {
        value = "";
      } else if (!options.contains(name)) {
        throw new CommandException("unknown option '" + word + "'; --help lists the options");
      } else if (parts.length == 2) {
        value = parts[1];
      } else if (rest.isEmpty() || options.contains(rest.peek()) || flags.contains(rest.peek())) {
        throw new CommandException(name + " needs a value");
      } else {
        value = rest.remove();
      }
      values.computeIfAbsent(name, unused -> new ArrayList<>()).add(value);
    }
  }

  public boolean has(String name) {
    return values.containsKey(name);
  }

  public List<String> all(String name) {
    return values.getOrDefault(name, List.of());
  }

  /** Returns the last value given. */
  public Optional<String> text(String name) {
    return all(name).stream().reduce((earlier, later) -> later);
  }

  /** Returns a whole number of at least {@code least}. */
  public int count(String name, int least, int byDefault) {
    String text = text(name).orElse(Integer.toString(byDefault));
    if (!text.matches("[0-9]{1,9}") || Integer.parseInt(text) < least) {
      throw rejected(name, text, "a whole number from " + least + " to 999999999");
    }
    return Integer.parseInt(text);
  }

  public static CommandException rejected(String name, String value, String accepted) {
    return new CommandException(name + " is '" + value + "', but must be " + accepted);
  }
}
