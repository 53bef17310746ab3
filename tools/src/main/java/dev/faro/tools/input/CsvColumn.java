package dev.faro.tools.input;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Finds the type that fits all of a column's values. Spark's own inference would read 1,5 as 15 and
 * drop the zeros from a code such as 007.
 */
final class CsvColumn {
  private static final Set<String> MISSING = Set.of("na", "n/a", "#n/a", "null", "\\n");
  private static final String WHOLE = "[-+]?(0|[1-9]\\d*)";
  private static final String EXPONENT = "([eE][-+]?\\d+)?";

  /** Amounts of money and percentages, as a spreadsheet shows them. */
  private static final Pattern WITH_UNIT =
      Pattern.compile("[-(]?(\\p{Sc}\\h?-?\\d[\\d.,'\\h]*|\\d[\\d.,'\\h]*[\\p{Sc}%])\\)?");

  /** Dates that do not begin with the year, perhaps with a time. */
  private static final Pattern LOCAL_DATE =
      Pattern.compile("\\d{1,2}([-./ ])(\\d{1,2}|\\p{L}{3,9})\\1(\\d{4}|\\d{2})( .*)?");

  /** A way of writing values. In {@code toSql}, %s stands for the text. */
  enum Format {
    BOOLEAN("(?i)true|false", "try_cast(%s AS boolean)"),
    INTEGER("[-+]?(0|[1-9]\\d{0,17})", "try_cast(%s AS bigint)"),
    LONG_INTEGER("[-+]?(0|[1-9]\\d{0,37})", "try_cast(%s AS decimal(38, 0))"),
    POINT(
        "(" + WHOLE + "(\\.\\d*)?|[-+]?\\.\\d+)" + EXPONENT + "|(?i)nan|[-+]?inf(inity)?",
        "try_cast(%s AS double)"),
    POINT_GROUPED(
        "(" + WHOLE + "|[-+]?[1-9]\\d{0,2}(,\\d{3})+)(\\.\\d+)?",
        "try_cast(replace(%s, ',') AS double)"),
    COMMA(
        "(" + WHOLE + "|[-+]?[1-9]\\d{0,2}(\\.\\d{3})+)(,\\d+)?" + EXPONENT,
        "try_cast(translate(%s, ',.', '.') AS double)"),
    TEXT("(?s).*", "%s");

    private final Pattern pattern;
    private final String toSql;

    Format(String pattern, String toSql) {
      this.pattern = Pattern.compile(pattern);
      this.toSql = toSql;
    }

    boolean fits(String value) {
      return pattern.matcher(value).matches();
    }

    String toSql(String column) {
      return toSql.replace("%s", column);
    }
  }

  /** The decimal separator of a file's numbers. */
  enum DecimalMark {
    POINT,
    COMMA,
    UNKNOWN
  }

  private final Set<Format> fitting = EnumSet.allOf(Format.class);
  private boolean hasValues;
  private boolean hasNumbers;
  private boolean hasOnlyLocalDates = true;

  /** The line and the value that ruled out a format last. */
  private String decidedBy = "";

  void observe(String value, long line) {
    if (value.isEmpty() || MISSING.contains(value.toLowerCase(Locale.ROOT))) {
      return;
    }
    hasValues = true;
    hasNumbers =
        hasNumbers
            || Format.POINT.fits(value)
            || Format.COMMA.fits(value)
            || WITH_UNIT.matcher(value).matches();
    hasOnlyLocalDates = hasOnlyLocalDates && LOCAL_DATE.matcher(value).matches();
    if (fitting.size() > 1 && fitting.removeIf(format -> !format.fits(value))) {
      decidedBy = "line " + line + " has '" + StringUtils.abbreviate(value, 40) + "'";
    }
  }

  /** Returns the decimal mark, if this column's values allow only one. */
  DecimalMark provenMark() {
    boolean point = fitting.contains(Format.POINT) || fitting.contains(Format.POINT_GROUPED);
    if (point == fitting.contains(Format.COMMA)) {
      return DecimalMark.UNKNOWN;
    }
    return point ? DecimalMark.POINT : DecimalMark.COMMA;
  }

  /** Returns the column's format. The file's decimal mark decides what 1,234 or 1.234 means. */
  Format format(DecimalMark ofFile) {
    if (!hasValues) {
      return Format.TEXT;
    }
    if (!isAmbiguous()) {
      return narrowest();
    }
    return switch (ofFile) {
      case POINT -> narrowest();
      case COMMA -> Format.COMMA;
      case UNKNOWN -> Format.TEXT;
    };
  }

  /** Says why a column that holds numbers or dates is text, which sorts and compares wrongly. */
  Optional<String> whyText(DecimalMark ofFile) {
    if (hasValues && hasOnlyLocalDates) {
      return Optional.of(decidedBy + ", which will not sort as a date; use to_date in the query");
    }
    if (!hasNumbers || format(ofFile) != Format.TEXT) {
      return Optional.empty();
    }
    return Optional.of(
        isAmbiguous()
            ? decidedBy + ", which could be thousands or a fraction; convert it in the query"
            : decidedBy);
  }

  private boolean isAmbiguous() {
    return (narrowest() == Format.POINT || narrowest() == Format.POINT_GROUPED)
        && fitting.contains(Format.COMMA);
  }

  private Format narrowest() {
    return fitting.iterator().next();
  }
}
