package dev.faro.tools.input;

import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.LineNumberReader;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/**
 * Splits CSV text into rows. Spark's parser is of no use for checking a file: it takes an unclosed
 * quote for one long value, and a file with mixed line ends for fewer rows.
 */
final class CsvRows {
  private static final int MAX_CELL_CHARS = 8 << 20;

  private final LineNumberReader text;
  private final char separator;
  private int line;

  CsvRows(Reader text, char separator) {
    this.text = new LineNumberReader(text);
    this.separator = separator;
  }

  /** Returns the line on which the last row began. */
  int line() {
    return line;
  }

  /** Returns the next row that holds anything, or no cells at the end. Only quotes keep padding. */
  List<String> next() throws IOException {
    for (String start = text.readLine(); start != null; start = text.readLine()) {
      line = text.getLineNumber();
      List<String> cells = split(start);
      if (!cells.stream().allMatch(String::isEmpty)) {
        return cells;
      }
    }
    return List.of();
  }

  private List<String> split(String start) throws IOException {
    List<String> cells = new ArrayList<>();
    StringBuilder cell = new StringBuilder();
    boolean quoted = false;
    int quotedChars = 0;
    String rest = start;
    while (true) {
      for (int i = 0; i < rest.length(); i++) {
        char c = rest.charAt(i);
        if (quoted && rest.startsWith("\"\"", i)) {
          cell.append('"');
          i++;
        } else if (c == '"' && quoted) {
          quoted = false;
          quotedChars = cell.length();
        } else if (c == '"' && quotedChars == 0 && StringUtils.isBlank(cell)) {
          quoted = true;
          cell.setLength(0);
        } else if (c == separator && !quoted) {
          cells.add(unpadded(cell, quotedChars));
          cell.setLength(0);
          quotedChars = 0;
        } else {
          cell.append(c);
        }
      }
      if (!quoted) {
        cells.add(unpadded(cell, quotedChars));
        return cells;
      }
      cell.append('\n');
      rest = text.readLine();
      if (rest == null || cell.length() > MAX_CELL_CHARS) {
        throw new CommandException("line " + line + " opens a quote that is never closed");
      }
    }
  }

  private static String unpadded(StringBuilder cell, int quotedChars) {
    return quotedChars == 0
        ? cell.toString().strip()
        : cell.substring(0, quotedChars) + cell.substring(quotedChars).stripTrailing();
  }
}
