package dev.faro.tools.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArgumentsTest {
  private static Arguments parse(String... words) {
    return new Arguments(List.of(words), Set.of("--sql", "--count"), Set.of("--flag"));
  }

  @Property(seed = "1")
  void anyTextSurvivesAsAValue(@ForAll String text) {
    assertThat(parse("--sql=" + text).text("--sql")).contains(text);
    assertThat(parse("--sql", text, "--flag").text("--sql")).contains(text);
  }

  @Test
  void aRepeatedOptionKeepsEveryValueAndTheLastWins() {
    Arguments arguments = parse("--count", "1", "--flag", "--count=2");
    assertThat(arguments.all("--count")).containsExactly("1", "2");
    assertThat(arguments.count("--count", 1, 9)).isEqualTo(2);
    assertThat(arguments.has("--flag")).isTrue();
    assertThat(parse().count("--count", 1, 9)).isEqualTo(9);
  }

  @ParameterizedTest
  @ValueSource(strings = {"--sqll", "stray", "--flag=no"})
  void anUnknownWordIsNamed(String word) {
    assertThatThrownBy(() -> parse(word)).hasMessageContainingAll("'" + word + "'", "--help");
  }

  @Test
  void anOptionIsNotTakenForAValue() {
    assertThatThrownBy(() -> parse("--sql")).hasMessage("--sql needs a value");
    assertThatThrownBy(() -> parse("--sql", "--count", "1")).hasMessage("--sql needs a value");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "-1", "1.5", "two", "", "99999999999"})
  void aBadCountIsShownWithWhatIsAccepted(String value) {
    assertThatThrownBy(() -> parse("--count", value).count("--count", 1, 1))
        .isInstanceOf(CommandException.class)
        .hasMessageContainingAll("--count is '" + value + "'", "whole number from 1");
  }
}
