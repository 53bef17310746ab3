package dev.faro.tools.bench;

import dev.faro.tools.cli.Table;
import java.util.stream.DoubleStream;
import org.apache.commons.math3.stat.descriptive.DescriptiveStatistics;

/** The median, minimum and maximum of some samples. */
record SampleStats(double median, double min, double max) {
  static SampleStats of(DoubleStream samples) {
    DescriptiveStatistics statistics = new DescriptiveStatistics(samples.toArray());
    return new SampleStats(statistics.getPercentile(50), statistics.getMin(), statistics.getMax());
  }

  @Override
  public String toString() {
    return Table.decimal(median) + " (" + Table.decimal(min) + "-" + Table.decimal(max) + ")";
  }
}
