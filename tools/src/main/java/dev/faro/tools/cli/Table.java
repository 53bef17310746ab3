package dev.faro.tools.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Text in aligned columns. */
public final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  public Table(String... header) {
    add(header);
  }

  public void add(String... cells) {
    rows.add(List.of(cells));
  }

  /** Returns a copy without the columns that hold nothing below their header. */
  public Table withoutEmptyColumns() {
    List<Integer> kept =
        IntStream.range(0, rows.get(0).size())
            .filter(i -> rows.stream().skip(1).anyMatch(row -> !row.get(i).isEmpty()))
            .boxed()
            .toList();
    List<String[]> cells =
        rows.stream().map(row -> kept.stream().map(row::get).toArray(String[]::new)).toList();
    Table copy = new Table(cells.get(0));
    cells.stream().skip(1).forEach(copy::add);
    return copy;
  }

  /** Formats with a decimal point, whatever the locale. */
  public static String decimal(double value) {
    return String.format(Locale.ROOT, "%.2f", value);
  }

  public static String bytes(long bytes) {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int power = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    return String.format(
        Locale.ROOT, "%.1f %ciB", bytes / Math.pow(1024, power), "KMGTPE".charAt(power - 1));
  }

  @Override
  public String toString() {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      for (int i = 0; i < row.size(); i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    StringBuilder text = new StringBuilder();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < row.size(); i++) {
        line.append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 2));
      }
      text.append(line.toString().stripTrailing()).append('\n');
    }
    return text.toString();
  }
}
