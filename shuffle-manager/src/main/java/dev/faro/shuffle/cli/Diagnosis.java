package dev.faro.shuffle.cli;

import dev.faro.shuffle.cli.Finding.Status;
import dev.faro.shuffle.config.Release;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * The doctor's report, for people and for scripts.
 *
 * @param jar the path of Faro's jar
 * @param classPath what to give the executors: their present class path, and the jar
 */
record Diagnosis(List<Finding> findings, String jar, String classPath) {
  /** Spark splits lists at commas and colons, and reads the rest as parts of a URI or a glob. */
  private static final String SPECIAL_TO_SPARK = ",:#?%*[]{}\\";

  static Diagnosis of(List<Finding> findings, String jar, String classPath) {
    List<Finding> all = new ArrayList<>(findings);
    if (jar.chars().anyMatch(c -> SPECIAL_TO_SPARK.indexOf(c) >= 0)) {
      String cure = "move the jar to a path with none of " + SPECIAL_TO_SPARK;
      all.add(Finding.problem("jar", "Spark may misread the path " + jar, cure));
    }
    return new Diagnosis(all, jar, classPath);
  }

  long problems() {
    return findings.stream().filter(finding -> finding.status() == Status.PROBLEM).count();
  }

  /** Returns the options for {@code spark-submit}, each followed by its value. */
  private List<String> submitArguments() {
    Map<String, String> settings = new LinkedHashMap<>();
    settings.put(SubmitOptions.CLASS_PATH, classPath);
    // The class is given by name, because it does not load without Spark.
    settings.put("spark.shuffle.manager", "dev.faro.shuffle.FaroShuffleManager");
    return SubmitOptions.of(jar, settings);
  }

  String toText() {
    StringBuilder text = new StringBuilder("Faro " + Release.VERSION + "\n\n");
    String row = "%-8s %-14s %s\n";
    for (Finding finding : findings) {
      String status = finding.status() == Status.PROBLEM ? "PROBLEM" : status(finding);
      text.append(row.formatted(status, finding.check(), finding.summary()));
      if (finding.cure() != null) {
        text.append(row.formatted("", "", "Cure: " + finding.cure()));
      }
    }
    long problems = problems();
    text.append('\n')
        .append(
            problems == 0 ? "No problems" : problems == 1 ? "1 problem" : problems + " problems")
        .append(". To use Faro, with the jar at this path on every host:\n\nspark-submit \\\n");
    SubmitOptions.lines(submitArguments()).forEach(line -> text.append("  " + line + "\n"));
    return text.append("  your-job.jar\n").toString();
  }

  String toJson() {
    List<Map<String, Object>> checks = new ArrayList<>();
    for (Finding finding : findings) {
      Map<String, Object> check = new LinkedHashMap<>();
      check.put("check", finding.check());
      check.put("status", status(finding));
      check.put("summary", finding.summary());
      if (finding.cure() != null) {
        check.put("cure", finding.cure());
      }
      check.putAll(finding.facts());
      checks.add(check);
    }
    Map<String, Object> report = new LinkedHashMap<>();
    report.put("version", Release.VERSION);
    report.put("ok", problems() == 0);
    report.put("checks", checks);
    report.put("submitArguments", submitArguments());
    return Json.of(report) + "\n";
  }

  private static String status(Finding finding) {
    return finding.status().name().toLowerCase(Locale.ROOT);
  }
}
