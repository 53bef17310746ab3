package dev.faro.tools.input;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CsvColumnTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true FALSE             | BOOLEAN
          1 -20 N/A              | INTEGER
          1 12345678901234567890 | LONG_INTEGER
          1 2.5 1e3              | POINT
          1,234.5 7              | POINT_GROUPED
          1,5 1.234,25           | COMMA
          1,234 5,678            | TEXT
          1.234 5                | TEXT
          007 12                 | TEXT
          1.5 1,5                | TEXT
          NA                     | TEXT
          """)
  void theTypeFitsEveryValueAndIsNeverAGuess(String values, CsvColumn.Format expected) {
    CsvColumn column = new CsvColumn();
    List.of(values.split(" ")).forEach(value -> column.observe(value, 2));
    assertThat(column.format(CsvColumn.DecimalMark.UNKNOWN)).isEqualTo(expected);
  }
}
