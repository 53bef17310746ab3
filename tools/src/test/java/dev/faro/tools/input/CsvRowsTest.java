package dev.faro.tools.input;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class CsvRowsTest {
  @Provide
  Arbitrary<List<List<String>>> tables() {
    return Arbitraries.strings()
        .withChars("a é,;\"\n\t")
        .ofMaxLength(6)
        .list()
        .ofMaxSize(4)
        .filter(row -> !String.join("", row).isEmpty())
        .list()
        .ofMaxSize(5);
  }

  @Property(seed = "1")
  void quotedCellsComeBackAsWritten(@ForAll("tables") List<List<String>> table) throws IOException {
    String text =
        table.stream()
            .map(
                row ->
                    row.stream()
                        .map(cell -> '"' + cell.replace("\"", "\"\"") + '"')
                        .collect(joining(",")))
            .collect(joining("\r\n"));
    CsvRows rows = new CsvRows(new StringReader(text), ',');
    for (List<String> row : table) {
      assertThat(rows.next()).isEqualTo(row);
    }
    assertThat(rows.next()).isEmpty();
  }

  @Test
  void paddingGoesAndAQuoteInsideAValueStays() throws IOException {
    CsvRows rows = new CsvRows(new StringReader(" 12\" pipe , \" a,b\" ,"), ',');
    assertThat(rows.next()).containsExactly("12\" pipe", " a,b", "");
  }
}
