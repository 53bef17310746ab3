package dev.faro.tools.bench;

import dev.faro.tools.cli.Table;
import java.util.stream.DoubleStream;

/** The middle and the ends of some samples. */
record Spread(double median, double min, double max) {
  static Spread of(DoubleStream samples) {
    double[] sorted = samples.sorted().toArray();
    int last = sorted.length - 1;
    return new Spread((sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[0], sorted[last]);
  }

  @Override
  public String toString() {
    return Table.decimal(median) + " (" + Table.decimal(min) + "-" + Table.decimal(max) + ")";
  }
}
