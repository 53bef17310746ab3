package dev.faro.shuffle.metrics;

import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.util.function.ToLongFunction;
import org.apache.spark.metrics.source.Source;

/**
 * Faro's source in Spark's metrics system: this JVM's counters, and on the driver each executor's.
 *
 * <p>Spark's registry follows later changes to this one. A source for each executor would not do:
 * {@code removeSource} scans every metric, and matches by prefix, so removing executor 1 would
 * remove 10 too.
 */
final class Gauges {
  private final MetricRegistry registry = new MetricRegistry();

  Gauges() {
    for (Counter counter : Counter.values()) {
      registry.<Gauge<Long>>register(counter.key(), counter::value);
    }
  }

  String sourceName() {
    return "faro";
  }

  MetricRegistry metricRegistry() {
    return registry;
  }

  /**
   * Throws {@link LinkageError} if Faro's class loader has its own copy of the metrics library, as
   * it may under {@code userClassPathFirst}. The rest of this class works even then.
   */
  Source asSource() {
    return new Source() {
      @Override
      public String sourceName() {
        return Gauges.this.sourceName();
      }

      @Override
      public MetricRegistry metricRegistry() {
        return registry;
      }
    };
  }

  void add(String executor, ToLongFunction<Counter> values) {
    for (Counter counter : Counter.values()) {
      registry.<Gauge<Long>>register(name(executor, counter), () -> values.applyAsLong(counter));
    }
  }

  void remove(String executor) {
    for (Counter counter : Counter.values()) {
      registry.remove(name(executor, counter));
    }
  }

  private static String name(String executor, Counter counter) {
    return "executor." + executor + "." + counter.key();
  }
}
