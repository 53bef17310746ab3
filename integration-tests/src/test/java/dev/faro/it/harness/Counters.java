package dev.faro.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.Serializable;
import java.util.Map;
import java.util.TreeMap;
import org.assertj.core.api.AbstractLongAssert;

/** Faro's counters, by JVM as {@link Logs} names them. */
public record Counters(Map<String, Map<String, Long>> byJvm) implements Serializable {

  /** Sums a counter over all JVMs. An unknown name fails, so that a typo cannot read as zero. */
  public long get(String name) {
    if (byJvm.values().stream().noneMatch(jvm -> jvm.containsKey(name))) {
      throw new AssertionError("No JVM has the counter " + name + ": " + byJvm);
    }
    return byJvm.values().stream().mapToLong(jvm -> jvm.getOrDefault(name, 0L)).sum();
  }

  public AbstractLongAssert<?> assertCounter(String name) {
    return assertThat(get(name)).as("%s in %s", name, this);
  }

  /** Asserts that bytes came from other executors, and all of them by UCX get. */
  public void assertOnlyGets() {
    assertCounter("read.bytes.ucx").isPositive();
    assertCounter("read.gets").isPositive();
    assertCounter("read.bytes.spark").isZero();
  }

  public Counters of(String jvm) {
    return new Counters(Map.of(jvm, byJvm.get(jvm)));
  }

  public Counters since(Counters earlier) {
    Map<String, Map<String, Long>> growth = new TreeMap<>();
    byJvm.forEach(
        (jvm, now) -> {
          Map<String, Long> grown = new TreeMap<>(now);
          Map<String, Long> then = earlier.byJvm.getOrDefault(jvm, Map.of());
          grown.replaceAll((name, value) -> value - then.getOrDefault(name, 0L));
          growth.put(jvm, grown);
        });
    return new Counters(growth);
  }
}
