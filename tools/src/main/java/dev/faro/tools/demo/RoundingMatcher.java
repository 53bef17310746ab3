package dev.faro.tools.demo;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Pairs off rows of two results that differ only by the rounding of doubles. Rounding both and
 * hashing would not do: two sums that are a bit apart can fall either side of any boundary.
 *
 * <p>Rows must come sorted by their exact part, then by their doubles. A row then waits only while
 * the first doubles of later rows are still near its own, so few are held at once.
 */
final class RoundingMatcher {
  /**
   * The tolerance is relative, but absolute below one, since sums near zero keep rounding noise.
   */
  private static final double TOLERANCE = 1e-9;

  private static final class UnmatchedRow {
    final String exact;
    final List<Double> doubles;
    long surplus;

    UnmatchedRow(String exact, List<Double> doubles, long surplus) {
      this.exact = exact;
      this.doubles = doubles;
      this.surplus = surplus;
    }
  }

  private final Deque<UnmatchedRow> waiting = new ArrayDeque<>();
  private boolean rounded;
  private boolean failed;

  /** Takes a row that stock has {@code surplus} more times than Faro; negative for fewer. */
  void add(String exact, List<Double> doubles, long surplus) {
    UnmatchedRow oldest = waiting.peek();
    if (oldest != null) {
      failed |=
          !oldest.exact.equals(exact)
              || doubles.isEmpty()
              || !near(oldest.doubles.get(0), doubles.get(0));
    }
    if (failed) {
      return;
    }
    UnmatchedRow row = new UnmatchedRow(exact, doubles, surplus);
    for (Iterator<UnmatchedRow> others = waiting.iterator();
        others.hasNext() && row.surplus != 0; ) {
      UnmatchedRow other = others.next();
      if ((other.surplus > 0) != (row.surplus > 0) && allNear(other.doubles, doubles)) {
        long pairs =
            Long.signum(row.surplus) * Math.min(Math.abs(row.surplus), Math.abs(other.surplus));
        row.surplus -= pairs;
        other.surplus += pairs;
        rounded = true;
        if (other.surplus == 0) {
          others.remove();
        }
      }
    }
    if (row.surplus != 0) {
      waiting.add(row);
    }
  }

  /** Whether a row is already known to have no partner. */
  boolean hasFailed() {
    return failed;
  }

  MatchResult matchResult() {
    UnmatchedRow alone = waiting.peek();
    if (alone == null) {
      return new MatchResult(
          true, rounded ? "floating-point values agree to nine digits, not to the last" : "");
    }
    String row = alone.exact + (alone.doubles.isEmpty() ? "" : " where ~ is " + alone.doubles);
    return new MatchResult(
        false,
        (alone.surplus > 0
                ? "stock has a row that Faro lacks: "
                : "Faro has a row that stock lacks: ")
            + StringUtils.abbreviate(row, 300));
  }

  private static boolean allNear(List<Double> a, List<Double> b) {
    return IntStream.range(0, a.size()).allMatch(i -> near(a.get(i), b.get(i)));
  }

  private static boolean near(double a, double b) {
    if (!Double.isFinite(a) || !Double.isFinite(b)) {
      return Double.compare(a, b) == 0;
    }
    return Math.abs(a - b) <= TOLERANCE * Math.max(1, Math.max(Math.abs(a), Math.abs(b)));
  }
}
