package dev.faro.tools.input;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.StringReader;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A separator, and the number of cells that it gives most rows. */
record CsvDialect(char separator, int width) {
  /** The comma is last, and loses a tie, as it is the likeliest to stand inside values. */
  private static final List<Character> SEPARATORS = List.of('\t', ';', '|', ',');

  /** Picks the separator that cuts the most rows of a file's start into equally many cells. */
  static CsvDialect sniff(String start) throws IOException {
    CsvDialect best = new CsvDialect(',', 1);
    int bestRows = 0;
    for (char separator : SEPARATORS) {
      Map.Entry<Integer, Integer> usual =
          rowsByWidth(start, separator).entrySet().stream()
              .max(
                  Map.Entry.<Integer, Integer>comparingByValue()
                      .thenComparing(Map.Entry::getKey, Comparator.naturalOrder()))
              .orElse(Map.entry(1, 0));
      if (usual.getKey() > 1 && usual.getValue() > bestRows) {
        best = new CsvDialect(separator, usual.getKey());
        bestRows = usual.getValue();
      }
    }
    return best;
  }

  /** Whether a row above the header is a title, a comment or a spreadsheet's {@code sep=} line. */
  boolean isPreamble(List<String> row) {
    return width > 1
        && (row.stream().skip(1).allMatch(String::isEmpty)
            || (row.get(0).startsWith("#") && row.size() != width));
  }

  private static Map<Integer, Integer> rowsByWidth(String start, char separator)
      throws IOException {
    Map<Integer, Integer> rowsByWidth = new HashMap<>();
    CsvRows rows = new CsvRows(new StringReader(start), separator);
    try {
      for (List<String> row = rows.next(); !row.isEmpty(); row = rows.next()) {
        rowsByWidth.merge(row.size(), 1, Integer::sum);
      }
    } catch (CommandException cutInsideQuotes) {
      // The sample may end anywhere; the rows before that still count.
    }
    return rowsByWidth;
  }
}
