package dev.faro.tools.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import org.junit.jupiter.api.Test;

class RoundingMatcherTest {
  private final RoundingMatcher matcher = new RoundingMatcher();

  private static MatchResult compare(double stock, double faro) {
    RoundingMatcher pair = new RoundingMatcher();
    pair.add("row", List.of(stock), 1);
    pair.add("row", List.of(faro), -1);
    return pair.matchResult();
  }

  @Property(seed = "1")
  void roundingIsForgivenAndAMillionthIsNot(
      @ForAll @DoubleRange(min = -1e15, max = 1e15) double value) {
    assertThat(compare(value, Math.nextUp(value)).equal()).isTrue();
    assertThat(compare(value, value + Math.max(1, Math.abs(value)) * 1e-6).equal()).isFalse();
  }

  @Test
  void onlyAnExactMatchGoesWithoutANote() {
    assertThat(matcher.matchResult()).isEqualTo(new MatchResult(true, ""));
    assertThat(compare(0.3, 0.1 + 0.2).note()).contains("nine digits");
  }

  @Test
  void noNumberIsNearInfinityOrNaN() {
    assertThat(compare(Double.MAX_VALUE, Double.POSITIVE_INFINITY).equal()).isFalse();
    assertThat(compare(1, Double.NaN).equal()).isFalse();
  }

  @Test
  void aLostRowIsShown() {
    matcher.add("Oslo", List.of(), 1);
    assertThat(matcher.matchResult())
        .isEqualTo(new MatchResult(false, "stock has a row that Faro lacks: Oslo"));
  }

  @Test
  void aDoubledRowIsADifference() {
    matcher.add("Oslo", List.of(0.3), 1);
    matcher.add("Oslo", List.of(0.1 + 0.2), -2);
    assertThat(matcher.matchResult().equal()).isFalse();
    assertThat(matcher.matchResult().note()).startsWith("Faro has a row that stock lacks: Oslo");
  }

  @Test
  void equalNumbersUnderOtherKeysDoNotPair() {
    matcher.add("Lima", List.of(1.0), 1);
    matcher.add("Oslo", List.of(1.0), -1);
    assertThat(matcher.matchResult().equal()).isFalse();
  }

  @Test
  void rowsPairEvenWhereRoundingChangedTheirOrder() {
    matcher.add("row", List.of(0.3, 1.0), 1);
    matcher.add("row", List.of(0.3, 2.0), -1);
    matcher.add("row", List.of(0.1 + 0.2, 1.0), -1);
    matcher.add("row", List.of(0.1 + 0.2, 2.0), 1);
    assertThat(matcher.matchResult().equal()).isTrue();
  }
}
