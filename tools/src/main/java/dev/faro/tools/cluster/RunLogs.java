package dev.faro.tools.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.faro.tools.launcher.SubmitCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds Faro's warnings in the logs of an application. */
final class RunLogs {
  private static final Pattern WARNING =
      Pattern.compile("^\\S+ WARN dev\\.faro\\.\\S+: (Faro.*)$", Pattern.MULTILINE);

  private RunLogs() {}

  /** Returns each warning once, however many JVMs gave it. */
  static List<String> faroWarnings(Path folder) throws IOException {
    Set<String> warnings = new LinkedHashSet<>();
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path log :
          files
              .filter(f -> f.endsWith(SubmitCommand.DRIVER_LOG) || f.endsWith("stderr"))
              .sorted()
              .toList()) {
        WARNING
            .matcher(new String(Files.readAllBytes(log), UTF_8))
            .results()
            .forEach(match -> warnings.add(match.group(1)));
      }
    }
    return List.copyOf(warnings);
  }
}
