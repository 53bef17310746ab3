package dev.faro.shuffle.cli;

import static java.util.Objects.requireNonNullElse;

import dev.faro.memory.Problem;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One line of the doctor's report.
 *
 * @param check its name in the JSON, where several findings may share one
 * @param cure the remedy if the status is {@code PROBLEM}, and otherwise null
 * @param facts strings, numbers, booleans and lists of them, for scripts
 */
record Finding(
    String check, Status status, String summary, @Nullable String cure, Map<String, Object> facts) {
  /** {@code ABSENT} reports missing optional hardware, and does not count as a problem. */
  enum Status {
    OK,
    ABSENT,
    PROBLEM
  }

  static Finding ok(String check, String summary) {
    return new Finding(check, Status.OK, summary, null, Map.of());
  }

  static Finding absent(String check, String summary) {
    return new Finding(check, Status.ABSENT, summary, null, Map.of());
  }

  static Finding problem(String check, String summary, String cure) {
    return new Finding(check, Status.PROBLEM, summary, cure, Map.of());
  }

  static Finding problem(String check, Problem problem, String defaultCure) {
    return problem(check, problem.cause(), requireNonNullElse(problem.remedy(), defaultCure));
  }

  Finding with(String name, Object value) {
    Map<String, Object> more = new LinkedHashMap<>(facts);
    more.put(name, value);
    return new Finding(check, status, summary, cure, more);
  }
}
