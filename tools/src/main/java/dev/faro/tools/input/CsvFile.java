package dev.faro.tools.input;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.input.CsvColumn.DecimalMark;
import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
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
import java.util.zip.GZIPInputStream;
import org.apache.commons.io.IOUtils;

/**
 * A CSV file, checked to its end and copied as JSON lines, which Spark can split among tasks even
 * where values hold line breaks. The copy's fields are all text, and named c0, c1 and so on.
 *
 * @param summary how the file was understood, for the user to check
 */
record CsvFile(List<String> names, List<CsvColumn.Format> formats, String summary) {
  private static final int SAMPLE_CHARS = 1 << 16;

  static CsvFile copy(Path file, Path copy) throws IOException {
    // Windows-1252 is what a spreadsheet's plain "CSV" is, in western Europe and the Americas.
    for (Charset charset :
        hasUtf16Mark(file) ? List.of(UTF_16) : List.of(UTF_8, Charset.forName("windows-1252"))) {
      try (BufferedReader text =
              new BufferedReader(new InputStreamReader(open(file), charset.newDecoder()));
          JsonGenerator json = new JsonFactory().createGenerator(Files.newOutputStream(copy))) {
        json.setRootValueSeparator(null);
        return copy(text, charset, json);
      } catch (CharacterCodingException e) {
        // Try the next one.
      }
    }
    throw new CommandException("its encoding is not known; save it as UTF-8");
  }

  private static CsvFile copy(BufferedReader text, Charset charset, JsonGenerator json)
      throws IOException {
    CsvDialect dialect = CsvDialect.sniff(sample(text));
    CsvRows rows = new CsvRows(text, dialect.separator());
    List<String> header = rows.next();
    while (!header.isEmpty() && dialect.isPreamble(header)) {
      header = rows.next();
    }
    int headerLine = rows.line();
    List<String> names = names(header, headerLine);
    List<CsvColumn> columns = Stream.generate(CsvColumn::new).limit(names.size()).toList();
    long count = 0;
    String lastLabel = "";
    for (List<String> row = rows.next(); !row.isEmpty(); row = rows.next()) {
      if (row.size() < names.size() || !row.stream().skip(names.size()).allMatch(String::isEmpty)) {
        throw new CommandException(
            "line %d has %d values, but the header on line %d has %d"
                .formatted(rows.line(), row.size(), headerLine, names.size()));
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
    String separator = dialect.separator() == '\t' ? "tabs" : "'" + dialect.separator() + "'";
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
    if (lastLabel.matches("(?i)(grand )?(total|sum)s?:?")) {
      summary.append("\nNote: line " + rows.line() + " looks like a total, but is read as a row");
    }
    return new CsvFile(
        names, columns.stream().map(column -> column.format(mark)).toList(), summary.toString());
  }

  /** Goes by the columns that leave no doubt. Else, commas between values suggest the point. */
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

  /** Returns the start of the text, and leaves the reader just past any byte-order mark. */
  private static String sample(BufferedReader text) throws IOException {
    text.mark(SAMPLE_CHARS);
    char[] chars = new char[SAMPLE_CHARS];
    String start = new String(chars, 0, IOUtils.read(text, chars));
    text.reset();
    if (start.contains("\0")) {
      throw new CommandException(
          "it holds NUL bytes, so it is neither Parquet nor CSV; save it as UTF-8 CSV");
    }
    return start.substring(start.startsWith("\uFEFF") ? (int) text.skip(1) : 0);
  }

  private static List<String> names(List<String> header, int line) {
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

  private static boolean hasUtf16Mark(Path file) throws IOException {
    try (InputStream bytes = open(file)) {
      int mark = firstTwo(bytes);
      return mark == 0xFFFE || mark == 0xFEFF;
    }
  }

  private static InputStream open(Path file) throws IOException {
    InputStream bytes = new BufferedInputStream(Files.newInputStream(file));
    bytes.mark(2);
    boolean gzip = firstTwo(bytes) == 0x1F8B;
    bytes.reset();
    return gzip ? new GZIPInputStream(bytes) : bytes;
  }

  private static int firstTwo(InputStream bytes) throws IOException {
    int first = bytes.read();
    return (first << 8) | bytes.read();
  }
}
