package dev.faro.shuffle.metrics;

import static java.util.stream.Collectors.joining;

import dev.faro.shuffle.metrics.FaroEvent.Shuffle;
import dev.faro.shuffle.metrics.FaroEvent.Warning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Says in sentences what Faro did in one application, and what its user should change. */
record Verdict(Summary.View summary) {
  static final String ALL_WELL = "Faro finds nothing to change.";

  private static final int MAX_WARNINGS = 3;

  List<String> totals() {
    Map<String, Long> totals = summary.totals();
    String served = "Faro %s served %s".formatted(summary.release(), shuffles(summary.served()));
    if (totals.isEmpty()) {
      return List.of(served + ".");
    }
    long spilled = Counter.EVICTED.in(totals);
    long saved = Counter.READ_SAVED.in(totals);
    return List.of(
        "%s, and wrote %s.%s"
            .formatted(
                served,
                listed(Labels.TIERS, "to "),
                spilled == 0 ? "" : " It spilled " + Units.size(spilled) + " to make room."),
        "Faro read %s.%s Reducers waited %s for it."
            .formatted(
                listed(Labels.ROUTES, ""),
                saved == 0 ? "" : " Compression kept " + Units.size(saved) + " off the wire.",
                Units.duration(Counter.READ_WAIT.in(totals))));
  }

  /** Returns nothing if all went well. */
  List<String> changes() {
    List<String> changes = new ArrayList<>();
    if (summary.newerEvents() > 0) {
      changes.add(
          "Faro skips %d events that release %s wrote in a later format; use that release's jar."
              .formatted(summary.newerEvents(), summary.release()));
    }
    changes.addAll(Advice.of(summary.executors()));
    if (summary.leftToSort() > 0) {
      String causes =
          summary.shuffles().stream()
              .map(Shuffle::fallback)
              .filter(cause -> !cause.isEmpty())
              .distinct()
              .map(cause -> ", because " + cause)
              .collect(joining());
      changes.add(
          "Faro left %s to the sort shuffle%s.".formatted(shuffles(summary.leftToSort()), causes));
    }
    List<String> warnings = summary.warnings().stream().map(Warning::text).distinct().toList();
    warnings.stream().limit(MAX_WARNINGS).forEach(changes::add);
    if (warnings.size() > MAX_WARNINGS) {
      changes.add("Faro's tab has %d more warnings.".formatted(warnings.size() - MAX_WARNINGS));
    }
    return changes;
  }

  private String listed(List<Labels.Label> labels, String prefix) {
    String list =
        labels.stream()
            .filter(label -> label.counter().in(summary.totals()) > 0)
            .map(
                label ->
                    Units.size(label.counter().in(summary.totals())) + " " + prefix + label.words())
            .collect(joining(", "));
    return list.isEmpty() ? "nothing" : list;
  }

  private static String shuffles(int count) {
    return count == 1 ? "1 shuffle" : count + " shuffles";
  }
}
