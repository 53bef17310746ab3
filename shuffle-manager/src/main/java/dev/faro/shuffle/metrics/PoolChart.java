package dev.faro.shuffle.metrics;

import static java.util.stream.Collectors.joining;

import dev.faro.shuffle.metrics.FaroEvent.PoolUse;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Draws the map output in each tier over time, as SVG. It has no script or style, which the content
 * policy of Spark's UI would block, and no text from outside.
 */
final class PoolChart {
  private static final int LEFT = 80;
  private static final int TOP = 30;
  private static final int WIDTH = 700;
  private static final int HEIGHT = 130;

  private record Line(String name, String colour, ToLongFunction<PoolUse> bytes) {}

  private static final List<Line> LINES =
      List.of(
          new Line("Host memory", "#0072b2", PoolUse::hostBytes),
          new Line("GPU memory", "#009e73", PoolUse::gpuBytes),
          new Line("Disk", "#d55e00", PoolUse::diskBytes));

  private final List<PoolUse> samples;
  private final long startMillis;
  private final long millis;
  private final long topBytes;

  /** Takes at least one sample, in order of time. */
  PoolChart(List<PoolUse> samples) {
    this.samples = samples;
    this.startMillis = samples.get(0).timeMillis();
    this.millis = Math.max(1, samples.get(samples.size() - 1).timeMillis() - startMillis);
    this.topBytes = Math.max(1, LINES.stream().mapToLong(this::peak).max().orElseThrow());
  }

  String toSvg() {
    int bottom = TOP + HEIGHT;
    StringBuilder svg = new StringBuilder();
    svg.append("<svg id=\"faro-chart\" role=\"img\" aria-label=\"Pool use over time\"")
        .append(" width=\"" + (LEFT + WIDTH + 20) + "\" height=\"" + (bottom + 25) + "\"")
        .append(" font-size=\"12\" fill=\"currentColor\">")
        .append(polyline("#999", 1, point(0, topBytes) + point(0, 0) + point(millis, 0)))
        .append(text(LEFT - 6, TOP + 4, "end", "currentColor", Units.size(topBytes)))
        .append(text(LEFT - 6, bottom + 4, "end", "currentColor", "0"))
        .append(text(LEFT, bottom + 18, "start", "currentColor", "First shuffle"))
        .append(text(LEFT + WIDTH, bottom + 18, "end", "currentColor", Units.duration(millis)));
    int legendX = LEFT;
    for (Line line : LINES.stream().filter(line -> peak(line) > 0).toList()) {
      String points =
          samples.stream()
              .map(use -> point(use.timeMillis() - startMillis, line.bytes.applyAsLong(use)))
              .collect(joining());
      String legend = line.name + ", at most " + Units.size(peak(line));
      svg.append(polyline(line.colour, 2, points));
      svg.append(text(legendX, TOP - 14, "start", line.colour, legend));
      legendX += WIDTH / LINES.size();
    }
    return svg.append("</svg>\n").toString();
  }

  private long peak(Line line) {
    return samples.stream().mapToLong(line.bytes).max().orElseThrow();
  }

  private String point(long sinceStartMillis, long bytes) {
    long x = LEFT + Math.round((double) WIDTH * sinceStartMillis / millis);
    long y = TOP + HEIGHT - Math.round((double) HEIGHT * bytes / topBytes);
    return x + "," + y + " ";
  }

  private static String polyline(String colour, int width, String points) {
    return "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" points=\"%s\"/>"
        .formatted(colour, width, points);
  }

  private static String text(int x, int y, String anchor, String colour, String words) {
    return "<text x=\"%s\" y=\"%s\" text-anchor=\"%s\" fill=\"%s\">%s</text>"
        .formatted(x, y, anchor, colour, words);
  }
}
