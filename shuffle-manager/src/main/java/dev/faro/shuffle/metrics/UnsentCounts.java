package dev.faro.shuffle.metrics;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What this JVM has counted for each shuffle, and not yet sent to the driver. Thread-safe. */
final class UnsentCounts {
  static final UnsentCounts OF_THIS_JVM = new UnsentCounts();

  private final Map<Key, Long> counts = new ConcurrentHashMap<>();

  private record Key(int shuffleId, Counter counter) {}

  void add(int shuffleId, Counter counter, long amount) {
    if (amount != 0) {
      counts.merge(new Key(shuffleId, counter), amount, Long::sum);
    }
  }

  /** Removes and returns the counts, by shuffle id and then by the counter's key. */
  Map<Integer, Map<String, Long>> take() {
    Map<Integer, Map<String, Long>> taken = new HashMap<>();
    for (Key key : List.copyOf(counts.keySet())) {
      Long amount = counts.remove(key);
      if (amount != null) {
        taken
            .computeIfAbsent(key.shuffleId, first -> new HashMap<>())
            .merge(key.counter.key(), amount, Long::sum);
      }
    }
    return taken;
  }
}
