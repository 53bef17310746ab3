package dev.faro.shuffle.cli;

import java.io.File;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Builds the {@code spark-submit} options that the commands print. */
public final class SubmitOptions {
  public static final String CLASS_PATH = "spark.executor.extraClassPath";

  private SubmitOptions() {}

  /** Returns the path of the jar that is running. */
  public static String jar() {
    return URI.create(Main.class.getProtectionDomain().getCodeSource().getLocation().toString())
        .getPath();
  }

  /** Returns the class path with the jar at its end, unless the jar is on it. */
  public static String classPathWith(String jar, String present) {
    if (present.isEmpty()) {
      return jar;
    }
    return List.of(present.split(File.pathSeparator, -1)).contains(jar)
        ? present
        : present + File.pathSeparator + jar;
  }

  /** Returns each option, followed by its value. */
  public static List<String> of(String jar, Map<String, String> settings) {
    List<String> arguments = new ArrayList<>(List.of("--jars", jar));
    settings.forEach((key, value) -> arguments.addAll(List.of("--conf", key + "=" + value)));
    return arguments;
  }

  /** Returns a line for each option, quoted for a shell and ending in a backslash. */
  public static List<String> lines(List<String> arguments) {
    List<String> lines = new ArrayList<>();
    for (int i = 0; i < arguments.size(); i += 2) {
      lines.add("%s %s \\".formatted(arguments.get(i), quoted(arguments.get(i + 1))));
    }
    return lines;
  }

  private static String quoted(String word) {
    return word.matches("[\\w./=+@-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
