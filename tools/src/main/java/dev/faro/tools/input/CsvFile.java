package dev.faro.tools.input;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.input.CsvColumn.DecimalMark;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;

/**
 * A CSV file, checked to its end and copied as JSON lines, which Spark can split among tasks even
 * where values hold line breaks. The copy's fields are all text, and named c0, c1 and so on.
 *
 * @param summary how the file was understood, for the user to check
 */
record CsvFile(List<String> names, List<CsvColumn.Format> formats, String summary) {
  private static final int SAMPLE_CHARS = 1 << 16;

  static CsvFile copy(Path file, Path copy) throws IOException {
    TextFile source = TextFile.detect(file);
    try (BufferedReader text = source.open();
        JsonGenerator json = new JsonFactory().createGenerator(Files.newOutputStream(copy))) {
      json.setRootValueSeparator(null);
      return copy(text, source.charset(), json);
    } catch (CharacterCodingException e) {
      throw new CommandException(
          "it holds bytes that are not valid " + source.charset() + "; save it as UTF-8", e);
    }
  }

  private static CsvFile copy(BufferedReader text, Charset charset, JsonGenerator json)
      throws IOException {
    CsvDialect dialect = CsvDialect.detect(sample(text));
    CsvRows rows = new CsvRows(text, dialect.separator());
    List<String> header = rows.next();
    while (!header.isEmpty() && dialect.isPreamble(header)) {
      header = rows.next();
    }
    long headerLine = rows.line();
    List<String> names = names(header, headerLine);
    List<CsvColumn> columns = Stream.generate(CsvColumn::new).limit(names.size()).toList();
    String separator = dialect.separator() == '\t' ? "tabs" : "'" + dialect.separator() + "'";
    long count = 0;
    String lastLabel = "";
    for (List<String> row = rows.next(); !row.isEmpty(); row = rows.next()) {
      if (row.size() < names.size() || !row.stream().skip(names.size()).allMatch(String::isEmpty)) {
        throw new CommandException(
            "line %d has %d values separated by %s, but the header on line %d has %d; correct that line, quote values that hold a separator, or remove any lines above the header"
                .formatted(rows.line(), row.size(), separator, headerLine, names.size()));
      }
      json.writeStartObject();
      for (int i = 0; i < names.size(); i++) {
        columns.get(i).observe(row.get(i), rows.line());
        if (!row.get(i).isEmpty()) {
          json.writeStringField("c" + i, row.get(i));
        }
      }
      json.writeEndObject();
      json.writeRaw('\n');
      count++;
      lastLabel = row.get(0);
    }
    if (count == 0) {
      throw new CommandException("it has a header line, but no rows");
    }

    StringBuilder summary =
        new StringBuilder(
            "%d rows of %s text, separated by %s, header on line %d"
                .formatted(count, charset, separator, headerLine));
    DecimalMark mark = decimalMark(columns, dialect);
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      columns
          .get(i)
          .whyText(mark)
          .ifPresent(why -> summary.append("\nNote: " + name + " is text, as " + why));
    }
    if (names.stream().anyMatch(name -> StringUtils.containsAny(name, "\t;|"))) {
      summary.append(
          "\n"
              + "Note: a column's name holds another separator; if that is the file's own, remove"
              + " any lines above the header, or put the names in quotes");
    }
    if (lastLabel.matches("(?i)(grand )?(total|sum)s?:?")) {
      summary.append("\nNote: line " + rows.line() + " looks like a total, but is read as a row");
    }
    return new CsvFile(
        names, columns.stream().map(column -> column.format(mark)).toList(), summary.toString());
  }

  /**
   * Returns the decimal mark that the unambiguous columns agree on. If there are no such columns, a
   * comma-separated file is taken to use the point.
   */
  private static DecimalMark decimalMark(List<CsvColumn> columns, CsvDialect dialect) {
    List<DecimalMark> proven =
        columns.stream()
            .map(CsvColumn::provenMark)
            .filter(mark -> mark != DecimalMark.UNKNOWN)
            .distinct()
            .toList();
    if (proven.isEmpty() && dialect.separator() == ',') {
      return DecimalMark.POINT;
    }
    return proven.size() == 1 ? proven.get(0) : DecimalMark.UNKNOWN;
  }

  /** Returns the start of the text without consuming it. */
  private static String sample(BufferedReader text) throws IOException {
    text.mark(SAMPLE_CHARS);
    char[] chars = new char[SAMPLE_CHARS];
    String start = new String(chars, 0, IOUtils.read(text, chars));
    text.reset();
    if (start.contains("\0")) {
      throw new CommandException(
          "it holds NUL bytes, so it is neither Parquet nor CSV; save it as UTF-8 CSV");
    }
    return start;
  }

  private static List<String> names(List<String> header, long line) {
    if (header.isEmpty()) {
      throw new CommandException("it has no header line");
    }
    if (header.stream().allMatch(cell -> cell.matches("[-+0-9.,]*"))) {
      throw new CommandException("line " + line + " holds only numbers; add a header line");
    }
    List<String> names = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (String cell : header) {
      String name = cell.isEmpty() ? "_c" + names.size() : cell;
      if (!seen.add(name.toLowerCase(Locale.ROOT))) {
        throw new CommandException("the header on line " + line + " has '" + name + "' twice");
      }
      names.add(name);
    }
    return names;
  }
}
