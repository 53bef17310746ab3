package dev.faro.shuffle.advisor;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.faro.shuffle.cli.SubmitOptions;
import dev.faro.shuffle.config.Setting;
import dev.faro.shuffle.metrics.Units;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** The command's output: the applications, those that Faro would save most first. */
record Ranking(List<Assessment> applications, List<Unread> unread) {
  private static final int MAX_NAME_CHARS = 40;

  Ranking {
    applications =
        applications.stream()
            .sorted(
                Comparator.comparingLong(Assessment::savedTaskMillis)
                    .reversed()
                    .thenComparing(Assessment::verdict))
            .toList();
  }

  String toJson() throws JsonProcessingException {
    return JsonMapper.builder()
            .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
            .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
            .build()
            .writerWithDefaultPrettyPrinter()
            .writeValueAsString(this)
        + "\n";
  }

  String toText() {
    if (applications.isEmpty()) {
      return "";
    }
    List<List<String>> rows = new ArrayList<>();
    rows.add(
        List.of(
            "",
            "Application",
            "In jobs",
            "Shuffle",
            "Times faster",
            "Task time saved",
            "host.size"));
    StringBuilder details = new StringBuilder();
    for (Assessment application : applications) {
      String rank = Integer.toString(rows.size());
      rows.add(row(rank, application));
      details.append(details(rank, application));
    }
    return aligned(rows) + details;
  }

  /** Keeps text from a log from moving the cursor or forging a line. */
  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
  }

  private static List<String> row(String rank, Assessment application) {
    Gain gain = application.gain();
    boolean gains = application.verdict() == Assessment.Verdict.GAINS;
    return List.of(
        rank,
        StringUtils.abbreviate(printable(application.name()), MAX_NAME_CHARS),
        Units.duration(application.jobMillis()),
        Math.round(100 * application.shuffleShare()) + "%",
        gains && gain != null
            ? String.format(Locale.ROOT, "%.2f to %.2f", gain.low(), gain.high())
            : application.verdict().words(),
        gains ? Units.duration(application.savedTaskMillis()) : "",
        application.settings().getOrDefault(Setting.HOST_SIZE.key(), ""));
  }

  private static String details(String rank, Assessment application) {
    List<String> lines = new ArrayList<>();
    lines.add("%s. %s, from %s".formatted(rank, application.name(), application.log()));
    application.notes().forEach(note -> lines.add("   " + note));
    if (!application.submitArguments().isEmpty()) {
      lines.add(
          "   To run it on Faro, add these, and join the jar to its own --jars or spark.jars:");
      SubmitOptions.lines(application.submitArguments()).forEach(line -> lines.add("     " + line));
    }
    return "\n" + String.join("\n", lines.stream().map(Ranking::printable).toList()) + "\n";
  }

  private static String aligned(List<List<String>> rows) {
    int[] widths =
        IntStream.range(0, rows.get(0).size())
            .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .toArray();
    StringBuilder table = new StringBuilder();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        line.append(StringUtils.rightPad(row.get(column), widths[column] + 2));
      }
      table.append(line.toString().stripTrailing()).append('\n');
    }
    return table.toString();
  }
}
