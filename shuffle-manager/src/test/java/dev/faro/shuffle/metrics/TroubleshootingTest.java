package dev.faro.shuffle.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the messages that the manual quotes, in the first column of its tables, to the source. */
class TroubleshootingTest {
  private static final Pattern QUOTE = Pattern.compile("(?m)^\\| \"([^|]+)\" \\|");
  private static final Pattern LITERAL = Pattern.compile("\"(?:[^\"\\\\\\n]|\\\\.)*+\"");

  @ParameterizedTest
  @ValueSource(strings = {"troubleshooting.md", "monitoring.md"})
  void everyQuotedMessageIsInTheSource(String page) throws IOException {
    List<String> quotes =
        QUOTE
            .matcher(Files.readString(Path.of("../docs", page)))
            .results()
            .map(cell -> cell.group(1))
            .toList();
    List<String> sources = literalsOfEachFile();

    assertThat(quotes).isNotEmpty();
    assertThat(quotes)
        .filteredOn(quote -> sources.stream().noneMatch(literals -> says(literals, quote)))
        .as("messages that no source file has")
        .isEmpty();
  }

  /** An ellipsis stands for what varies. The log adds the leading "Faro". */
  private static boolean says(String literals, String quote) {
    return Stream.of(quote.replaceFirst("^Faro ", "").split("…", -1))
        .allMatch(part -> literals.contains(part.strip()));
  }

  private static List<String> literalsOfEachFile() throws IOException {
    List<String> all = new ArrayList<>();
    for (String module : List.of("memory", "transport", "shuffle-manager")) {
      try (Stream<Path> files = Files.walk(Path.of("..", module, "src/main/java"))) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          // The formatter splits long literals.
          String code = Files.readString(file).replaceAll("\"\\s*\\+\\s*\"", "");
          all.add(String.join("\n", LITERAL.matcher(code).results().map(m -> m.group()).toList()));
        }
      }
    }
    return all;
  }
}
