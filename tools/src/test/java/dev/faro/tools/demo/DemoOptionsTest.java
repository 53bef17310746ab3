package dev.faro.tools.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.tools.cli.CommandException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DemoOptionsTest {
  private static DemoOptions parse(String line) {
    return DemoOptions.parse(List.of(line.split(" ")), 16);
  }

  @Test
  void twoExecutorsShareOutTheMachine() {
    DemoOptions options = parse("--scale 1 --queries 21,3,21");
    assertThat(options.source()).isEqualTo(new DemoOptions.Tpch(1, List.of(21, 3)));
    assertThat(options.cluster().executors()).isEqualTo(2);
    assertThat(options.cluster().cores()).isEqualTo(8);
  }

  @Test
  void aSettingKeepsItsEqualsSignsAndOverridesADefault() {
    assertThat(parse("--conf spark.a=-Db=c --conf spark.sql.ansi.enabled=false").cluster().conf())
        .containsEntry("spark.a", "-Db=c")
        .containsEntry("spark.sql.ansi.enabled", "false");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --scale 0                              | from 0.001
          --scale 0,1                            | from 0.001
          --queries 23                           | from 1 to 22
          --queries 1,                           | from 1 to 22
          --memory 4                             | at least 512m
          --memory lots                          | such as 1500m or 4g
          --conf required=true                   | spark.name=value
          --conf spark.executor.memory=4g        | use --memory
          --conf spark.shuffle.faro.host.size=x  | such as 1500m or 4g
          --input a.csv                          | go together
          --input a.csv --sql q --scale 1        | not for --input
          """)
  void aBadOptionGetsItsCure(String line, String cure) {
    assertThatThrownBy(() -> parse(line))
        .isInstanceOf(CommandException.class)
        .hasMessageContaining(cure);
  }

  @ParameterizedTest
  @ValueSource(strings = {"SELEC 1", "DROP VIEW input", "SELECT 1; SELECT 2"})
  void onlyOneQueryIsAccepted(String sql) {
    assertThatThrownBy(() -> Query.checked("query", sql))
        .hasMessageContaining("--sql must be one query");
  }

  @ParameterizedTest
  @ValueSource(strings = {"select * from input;", "WITH t AS (SELECT 1) SELECT * FROM t"})
  void aQueryIsKeptAsTyped(String sql) {
    assertThat(Query.checked("query", sql).sql()).isEqualTo(sql);
  }
}
