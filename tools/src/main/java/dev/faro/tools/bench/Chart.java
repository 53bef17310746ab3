package dev.faro.tools.bench;

import dev.faro.tools.cli.Table;
import dev.faro.tools.cluster.ShuffleVariant;
import java.util.List;
import java.util.Locale;
import org.apache.commons.text.StringEscapeUtils;

/** An SVG bar chart of Faro's speed-up over each other variant. */
final class Chart {
  private static final int LEFT = 150;
  private static final int BARS_WIDTH = 420;
  private static final int ROW = 16;

  private Chart() {}

  static String of(List<WorkloadResult> workloadResults) {
    List<WorkloadResult> baselines =
        workloadResults.stream()
            .filter(each -> !each.shuffle().equals(ShuffleVariant.FARO.label()))
            .toList();
    double unit =
        BARS_WIDTH
            / Math.max(
                1, baselines.stream().mapToDouble(WorkloadResult::wallOverFaro).max().orElse(1));
    StringBuilder marks = new StringBuilder();
    int y = 30;
    String last = "";
    for (WorkloadResult each : baselines) {
      if (!each.workload().equals(last)) {
        y += ROW / 2;
        marks.append(text(LEFT - 8, y + 11, "end", each.workload()));
        last = each.workload();
      }
      int width = (int) (unit * each.wallOverFaro());
      String colour = each.shuffle().equals(baselines.get(0).shuffle()) ? "#2563a8" : "#9dbbdc";
      marks.append(
          String.format(
              Locale.ROOT,
              "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>%n",
              LEFT,
              y,
              width,
              ROW - 2,
              colour));
      String words =
          Table.decimal(each.wallOverFaro())
              + " over "
              + each.shuffle()
              + (each.correct() ? "" : ", WRONG");
      marks.append(text(LEFT + Math.max(width, (int) unit) + 6, y + 11, "start", words));
      y += ROW;
    }
    return String.format(
        Locale.ROOT,
        "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='%d' font-family='sans-serif'"
            + " font-size='12'>%n<rect width='700' height='%1$d' fill='white'/>%n%s%s<path d='M%d"
            + " 32V%d' stroke='black' stroke-dasharray='3'/>%n</svg>%n",
        y + 12,
        text(
            LEFT, 18, "start", "Times faster with Faro, by median wall time. The line is no gain."),
        marks,
        LEFT + (int) unit,
        y + 4);
  }

  private static String text(int x, int y, String anchor, String words) {
    return String.format(
        Locale.ROOT,
        "<text x='%d' y='%d' text-anchor='%s'>%s</text>%n",
        x,
        y,
        anchor,
        StringEscapeUtils.escapeXml10(words));
  }
}
