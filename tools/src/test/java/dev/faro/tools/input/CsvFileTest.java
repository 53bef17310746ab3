package dev.faro.tools.input;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.faro.tools.cli.CommandException;
import dev.faro.tools.input.CsvColumn.Format;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvFileTest {
  private static final String PLAIN = "city,amount\nZürich,12\nOslo,\n";

  @TempDir Path folder;

  static Stream<Arguments> savedForms() throws IOException {
    ByteArrayOutputStream gzip = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(gzip)) {
      out.write(PLAIN.getBytes(UTF_8));
    }
    return Stream.of(
        text("plain", PLAIN),
        text("semicolons", PLAIN.replace(',', ';')),
        text("tabs", PLAIN.replace(',', '\t')),
        text("bars", PLAIN.replace(',', '|')),
        text("byte-order mark", "\uFEFF" + PLAIN),
        text("CRLF", PLAIN.replace("\n", "\r\n")),
        text("CR", PLAIN.replace('\n', '\r')),
        text("mixed line ends", PLAIN.replaceFirst("\n", "\r\n").replace("12\n", "12\r")),
        text("plain title", "Sales by city\n\n" + PLAIN.replace(',', ';')),
        text("comment", "# exported today\n" + PLAIN),
        text("no last line end", PLAIN.strip()),
        text("empty rows", "\n" + PLAIN.replace("\n", "\n,\n\n")),
        text("padding", PLAIN.replace(",", " , ")),
        text("title", "Sales,\n\n" + PLAIN),
        text("sep line", "sep=;\n" + PLAIN.replace(',', ';')),
        argumentSet("UTF-16BE", PLAIN.getBytes(UTF_16)),
        argumentSet("UTF-16LE", ("\uFEFF" + PLAIN).getBytes(UTF_16LE)),
        argumentSet("Windows-1252", PLAIN.getBytes(Charset.forName("windows-1252"))),
        argumentSet("gzip", gzip.toByteArray()));
  }

  @ParameterizedTest
  @MethodSource("savedForms")
  void everyFormGivesTheSameTable(byte[] bytes) throws IOException {
    UserTable table = open(bytes);
    assertThat(table.names()).containsExactly("city", "amount");
    assertThat(table.casts()).containsExactly("c0", "try_cast(c1 AS bigint)");
    assertThat(Files.readAllLines(Path.of(table.path())))
        .containsExactly("{\"c0\":\"Zürich\",\"c1\":\"12\"}", "{\"c0\":\"Oslo\"}");
  }

  static Stream<Arguments> badFiles() {
    return Stream.of(
        Arguments.of("", "it is empty"),
        Arguments.of("\n\n", "no header line"),
        Arguments.of("a,b\n", "no rows"),
        Arguments.of("1,2\n3,4\n", "add a header line"),
        Arguments.of("a,A\n1,2\n", "'A' twice"),
        Arguments.of("a,b\n1,2\n3\n", "line 3 has 1 values"),
        Arguments.of(
            "a,b\n1,2\n3,\"4\n5,6\n",
            "Unclosed quoted field at end of input (record starting at line 3)"),
        Arguments.of("a,b\n\"12\" pipe,2\n", "each quote inside it must be doubled"),
        Arguments.of("a\0,\0b\0", "NUL bytes"),
        Arguments.of("PK\3\4", "save it as CSV"),
        Arguments.of("{\"a\": 1}\n", "it is JSON"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("badFiles")
  void aBadFileIsRefusedWithItsCause(String text, String cause) {
    assertThatThrownBy(() -> open(text.getBytes(UTF_8)))
        .isInstanceOf(CommandException.class)
        .hasMessageContainingAll("data.csv", cause);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Größe", "Straße", "ö", "€5", "1\u00a0kg"})
  void readsShortTextInBothEncodings(String value) throws IOException {
    for (Charset charset : List.of(UTF_8, Charset.forName("windows-1252"))) {
      UserTable table = open(("a;b\nx;" + value + "\n").getBytes(charset));
      assertThat(Files.readString(Path.of(table.path())))
          .as(charset.name())
          .contains(':' + ('"' + value + '"'));
    }
  }

  @Test
  void findsTheOnlyAccentAtTheEndOfALongFile() throws IOException {
    String text = "a,b\n" + "Oslo,1\n".repeat(50_000) + "Köln,2\n";
    assertThat(open(text.getBytes(UTF_8)).summary()).contains("UTF-8");
    assertThat(open(text.getBytes(Charset.forName("windows-1252"))).summary())
        .contains("windows-1252");
  }

  @Test
  void refusesBytesThatContradictTheByteOrderMark() {
    byte[] bytes = ("\uFEFF" + PLAIN).getBytes(UTF_8);
    bytes[bytes.length - 2] = (byte) 0xFF;
    assertThatThrownBy(() -> open(bytes)).hasMessageContainingAll("not valid UTF-8", "save it as");
  }

  @Test
  void keepsSemicolonsInAFileOfOneColumn() throws IOException {
    assertThat(Files.readAllLines(Path.of(open("a\nx\ny; z\n".getBytes(UTF_8)).path())))
        .containsExactly("{\"c0\":\"x\"}", "{\"c0\":\"y; z\"}");
  }

  @Test
  void warnsOfASecondSeparatorInTheHeader() throws IOException {
    assertThat(open("a;b,c,d\n1,2,3\n".getBytes(UTF_8)).summary()).contains("another separator");
  }

  @Test
  void otherColumnsSettleWhatAPointMeans() throws IOException {
    assertThat(open("a;b\n1.200;2,5\n".getBytes(UTF_8)).casts())
        .containsExactly(Format.COMMA.toSql("c0"), Format.COMMA.toSql("c1"));
    assertThat(open("a;b\n1.200;2.5\n".getBytes(UTF_8)).casts())
        .containsExactly(Format.POINT.toSql("c0"), Format.POINT.toSql("c1"));
  }

  @Test
  void anAmbiguousNumberStaysTextAndIsNamed() throws IOException {
    UserTable table = open("a;b\n7;x\n1.200;y\n".getBytes(UTF_8));
    assertThat(table.casts()).containsExactly("c0", "c1");
    assertThat(table.summary())
        .contains("a is text, as line 3 has '1.200', which could be")
        .doesNotContain("b is text");
  }

  @Test
  void aStrayValueAndATotalAreNamed() throws IOException {
    assertThat(open("a,b\nx,1\ny,#DIV/0!\nTotal,1\n".getBytes(UTF_8)).summary())
        .contains("b is text, as line 3 has '#DIV/0!'", "line 4 looks like a total");
  }

  @ParameterizedTest
  @ValueSource(strings = {"$1,234.50", "-$3", "1.234,50 €", "12%", "31/01/2024", "31 Jan 2024"})
  void anAmountOrADateThatStaysTextIsNamed(String value) throws IOException {
    assertThat(open(("a;b\nx;" + value + "\n").getBytes(UTF_8)).summary())
        .contains("b is text, as line 2 has '" + value + "'");
  }

  @Test
  void wordsCodesAndDatesThatSortNeedNoNote() throws IOException {
    assertThat(open("a,b,c,d\n5 Main St,007,2024-01-31,\n".getBytes(UTF_8)).summary())
        .doesNotContain("Note");
  }

  @Test
  void aMissingFileIsNamed() {
    assertThatThrownBy(() -> UserTable.open(folder.resolve("gone.csv"), folder))
        .hasMessageContainingAll("gone.csv", "no such file");
  }

  @Test
  void parquetIsKnownByItsContentNotItsName() throws IOException {
    assertThat(open("PAR1".getBytes(UTF_8)).summary()).isEqualTo("Parquet");
  }

  private static Arguments text(String name, String text) {
    return argumentSet(name, text.getBytes(UTF_8));
  }

  private UserTable open(byte[] bytes) throws IOException {
    return UserTable.open(Files.write(folder.resolve("data.csv"), bytes), folder);
  }
}
