package dev.faro.shuffle.metrics;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Builds markup in the style of Spark's UI. Callers give only plain text, and it escapes all. */
final class Html {
  private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB");

  private final StringBuilder out = new StringBuilder();

  /** {@code order} is the cell's sort key. */
  record Cell(String text, String order) {
    static Cell of(String text) {
      return new Cell(text, text);
    }

    static Cell of(String text, long order) {
      return new Cell(text, Long.toString(order));
    }
  }

  record Column<T>(String head, Function<T, Cell> cell) {}

  void paragraph(String text) {
    element("p", "", text);
  }

  void alert(String text) {
    element("div", " class=\"alert alert-warning\"", text);
  }

  void heading(String text) {
    element("h4", "", text);
  }

  <T> void table(String name, List<Column<T>> columns, List<T> rows) {
    heading(name);
    out.append("<table class=\"table table-bordered table-sm table-striped sortable\" id=\"faro-")
        .append(escape(name.toLowerCase(Locale.ROOT).replace(' ', '-')))
        .append("\"><thead><tr>");
    columns.forEach(column -> element("th", "", column.head));
    out.append("</tr></thead><tbody>");
    for (T row : rows) {
      out.append("<tr>");
      for (Column<T> column : columns) {
        Cell cell = column.cell.apply(row);
        boolean plain = cell.order.equals(cell.text);
        element("td", plain ? "" : " sorttable_customkey=\"" + escape(cell.order) + '"', cell.text);
      }
      out.append("</tr>\n");
    }
    out.append("</tbody></table>\n");
  }

  private void element(String tag, String attributes, String text) {
    out.append('<').append(tag).append(attributes).append('>');
    out.append(escape(text)).append("</").append(tag).append('>');
  }

  private static String escape(String text) {
    return text.replace("&", "&amp;")
        .replace("<", "&lt;")
        .replace(">", "&gt;")
        .replace("\"", "&quot;")
        .replace("'", "&#39;");
  }

  static String size(long bytes) {
    if (bytes < 1024) {
      return bytes + " B";
    }
    int unit = (63 - Long.numberOfLeadingZeros(bytes)) / 10;
    return String.format(
        Locale.ROOT, "%.1f %s", (double) bytes / (1L << (10 * unit)), UNITS.get(unit));
  }

  @Override
  public String toString() {
    return out.toString();
  }
}
