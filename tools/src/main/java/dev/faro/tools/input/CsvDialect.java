package dev.faro.tools.input;

import com.univocity.parsers.csv.CsvFormatDetector;
import com.univocity.parsers.csv.CsvParserSettings;
import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.StringReader;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A file's separator, and the number of cells that most of its rows have. */
record CsvDialect(char separator, int width) {
  /** In order of preference. The comma is last, as it is the likeliest to stand inside values. */
  private static final String SEPARATORS = "\t;|,";

  private static final int SAMPLE_ROWS = 200;

  /** univocity's format detector, set up to report the separator alone. */
  private static final class SeparatorDetector extends CsvFormatDetector {
    char separator;

    SeparatorDetector(CsvParserSettings settings) {
      super(SAMPLE_ROWS, settings, /* whitespaceRangeStart= */ -1);
    }

    /** Counts only the separators, so that the spaces of a title line do not make it a row. */
    @Override
    protected boolean isSymbol(char character) {
      return isAllowedDelimiter(character);
    }

    @Override
    protected void apply(char delimiter, char quote, char quoteEscape) {
      separator = delimiter;
    }
  }

  /** Detects the dialect from the start of a file. A file of one column counts as plain CSV. */
  static CsvDialect detect(String sample) throws IOException {
    CsvParserSettings settings = new CsvParserSettings();
    settings.setDelimiterDetectionEnabled(true, SEPARATORS.toCharArray());
    SeparatorDetector detector = new SeparatorDetector(settings);
    // The detector ignores the last row of a buffer that is full.
    detector.execute(Arrays.copyOf(sample.toCharArray(), sample.length() + 1), sample.length());
    int width = commonestWidth(new CsvRows(new StringReader(sample), detector.separator));
    return new CsvDialect(width > 1 ? detector.separator : ',', width);
  }

  /** Whether a row above the header is a title, a comment or a spreadsheet's {@code sep=} line. */
  boolean isPreamble(List<String> row) {
    return width > 1
        && (row.stream().skip(1).allMatch(String::isEmpty)
            || (row.get(0).startsWith("#") && row.size() != width));
  }

  /** Returns the number of cells that most rows have, and the larger number in a tie. */
  private static int commonestWidth(CsvRows rows) throws IOException {
    TreeMap<Integer, Integer> rowsByWidth = new TreeMap<>();
    try {
      for (List<String> row = rows.next(); !row.isEmpty(); row = rows.next()) {
        rowsByWidth.merge(row.size(), 1, Integer::sum);
      }
    } catch (CommandException cutInsideQuotes) {
      // The sample may end inside a quoted value. The rows before that still count.
    }
    return rowsByWidth.descendingMap().entrySet().stream()
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .orElse(1);
  }
}
