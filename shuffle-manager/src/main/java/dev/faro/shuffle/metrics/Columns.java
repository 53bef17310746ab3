package dev.faro.shuffle.metrics;

import dev.faro.shuffle.metrics.Html.Cell;
import dev.faro.shuffle.metrics.Html.Column;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Builds the columns of a table whose rows have counters. Unused tiers and routes get none. */
final class Columns<T> {
  private final List<Column<T>> columns = new ArrayList<>();
  private final List<T> rows;
  private final Function<T, Map<String, Long>> counters;

  Columns(List<T> rows, Function<T, Map<String, Long>> counters) {
    this.rows = rows;
    this.counters = counters;
  }

  void add(String head, Function<T, Cell> cell) {
    columns.add(new Column<>(head, cell));
  }

  /** Adds a column for the sum of these counters. */
  void addBytes(String head, Counter... parts) {
    add(
        head,
        row ->
            Cell.ofBytes(Stream.of(parts).mapToLong(part -> part.in(counters.apply(row))).sum()));
  }

  void addCount(String head, Counter counter) {
    add(head, row -> Cell.of(Long.toString(counter.in(counters.apply(row)))));
  }

  void addBytesIfUsed(String head, Counter counter) {
    if (rows.stream().anyMatch(row -> counter.in(counters.apply(row)) > 0)) {
      addBytes(head, counter);
    }
  }

  void addTiers() {
    Labels.TIERS.forEach(tier -> addBytesIfUsed("Written to " + tier.words(), tier.counter()));
  }

  void addRoutes() {
    Labels.ROUTES.forEach(route -> addBytesIfUsed("Read " + route.words(), route.counter()));
  }

  List<Column<T>> list() {
    return columns;
  }
}
