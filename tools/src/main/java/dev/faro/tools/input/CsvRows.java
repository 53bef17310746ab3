package dev.faro.tools.input;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import de.siegmar.fastcsv.reader.FieldModifier;
import dev.faro.tools.cli.CommandException;
import java.io.IOException;
import java.io.LineNumberReader;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * The rows of CSV text that are not blank, parsed by FastCSV. Spark's parser, univocity, cannot
 * check a file: it reads an unclosed quote as one long value, and merges rows if line ends are
 * mixed.
 */
final class CsvRows {
  private static final FieldModifier STRIP_UNQUOTED =
      new FieldModifier() {
        @Override
        public String modify(long line, int index, boolean quoted, String field) {
          return quoted ? field : field.strip();
        }
      };

  private final Iterator<CsvRecord> records;
  private final char separator;
  private long line;

  CsvRows(Reader text, char separator) {
    this.separator = separator;
    records =
        CsvReader.builder()
            .fieldSeparator(separator)
            .trimWhitespacesAroundQuotes(true)
            .allowUnclosedQuote(false)
            // Lines above the header may have any width, so CsvFile checks the widths itself.
            .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
            .missingFieldStrategy(FieldMismatchStrategy.IGNORE)
            .build(
                CsvRecordHandler.of(handler -> handler.fieldModifier(STRIP_UNQUOTED)),
                // This reader turns every line end into \n, inside quoted values too.
                new LineNumberReader(text))
            .iterator();
  }

  /** Returns the number of the line on which the last returned row began. */
  long line() {
    return line;
  }

  /** Returns the cells of the next row that is not blank, or an empty list at the end. */
  List<String> next() throws IOException {
    try {
      while (records.hasNext()) {
        CsvRecord record = records.next();
        if (!record.getFields().stream().allMatch(String::isEmpty)) {
          line = record.getStartingLineNumber();
          return record.getFields();
        }
      }
      return List.of();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (CsvParseException e) {
      throw new CommandException(
          ExceptionUtils.getRootCause(e).getMessage()
              + "; a quoted value must end with a quote, and each quote inside it must be doubled."
              + " If '"
              + separator
              + "' is not the file's separator, remove it from the header and the lines above",
          e);
    }
  }
}
