package dev.faro.shuffle.metrics;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** Builds markup in the style of Spark's UI. Callers give only plain text, and it escapes all. */
final class Html {

  private final StringBuilder out = new StringBuilder();

  /** {@code order} is the cell's sort key, and {@code address} is empty unless it is a link. */
  record Cell(String text, String order, String address) {
    static Cell of(String text) {
      return new Cell(text, text, "");
    }

    static Cell of(String text, long order) {
      return new Cell(text, Long.toString(order), "");
    }

    static Cell ofBytes(long bytes) {
      return of(Units.size(bytes), bytes);
    }

    static Cell link(String text, String address) {
      return new Cell(text, text, address);
    }
  }

  record Column<T>(String head, Function<T, Cell> cell) {}

  void paragraph(String text) {
    element("p", "", text);
  }

  void alert(String text) {
    element("div", " class=\"alert alert-warning\"", text);
  }

  void success(String text) {
    element("div", " class=\"alert alert-success\"", text);
  }

  void chart(PoolChart chart) {
    out.append(chart.toSvg());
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
      columns.forEach(column -> cell(column.cell.apply(row)));
      out.append("</tr>\n");
    }
    out.append("</tbody></table>\n");
  }

  private void cell(Cell cell) {
    if (cell.address.isEmpty()) {
      boolean plain = cell.order.equals(cell.text);
      element("td", plain ? "" : " sorttable_customkey=\"" + escape(cell.order) + '"', cell.text);
    } else {
      out.append("<td>");
      element("a", " href=\"" + escape(cell.address) + '"', cell.text);
      out.append("</td>");
    }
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

  @Override
  public String toString() {
    return out.toString();
  }
}
