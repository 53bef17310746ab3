package dev.faro.shuffle.metrics;

import dev.faro.shuffle.metrics.FaroEvent.Executor;
import dev.faro.shuffle.metrics.FaroEvent.PoolUse;
import dev.faro.shuffle.metrics.FaroEvent.Shuffle;
import dev.faro.shuffle.metrics.FaroEvent.Warning;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/**
 * The sum of an application's {@link FaroEvent}s, the same on the driver and from its event log.
 * Totals are exact, and details are limited, so it stays small in an endless job. Thread-safe.
 */
public final class Summary {
  static final int MAX_ROWS = 1000;
  private static final int MAX_WARNINGS = 10_000;

  private final TreeMap<Integer, Shuffle> shuffles = new TreeMap<>();
  private final Map<String, Executor> executors = new LinkedHashMap<>();
  private final Set<Warning> warnings = new LinkedHashSet<>();
  private List<PoolUse> poolUse = new ArrayList<>();
  private Map<String, Long> totals = Map.of();
  private String release = "";
  private int served;
  private int leftToSort;
  private int newerEvents;

  /**
   * A copy for display.
   *
   * @param served how many shuffles Faro served
   * @param leftToSort how many it left to the sort shuffle
   * @param newerEvents how many events were skipped, being of a later format
   */
  record View(
      String release,
      int served,
      int leftToSort,
      int newerEvents,
      Map<String, Long> totals,
      List<Shuffle> shuffles,
      List<Executor> executors,
      List<PoolUse> poolUse,
      List<Warning> warnings) {}

  /** Adds the application's next event. */
  public synchronized void add(FaroEvent event) {
    release = event.release();
    if (event.version() > FaroEvent.VERSION) {
      newerEvents++;
      return;
    }
    event.shuffles().forEach(this::add);
    event.executors().forEach(executor -> executors.merge(executor.id(), executor, Executor::plus));
    while (executors.size() > MAX_ROWS) {
      executors.remove(executors.keySet().iterator().next());
    }
    poolUse.addAll(event.poolUse());
    while (poolUse.size() > MAX_ROWS) {
      poolUse = thinned(poolUse);
    }
    event.warnings().stream().limit(MAX_WARNINGS - warnings.size()).forEach(warnings::add);
  }

  private void add(Shuffle shuffle) {
    Shuffle known = shuffles.get(shuffle.id());
    if (shuffle.stage() != Shuffle.NO_STAGE
        && (known == null || known.stage() == Shuffle.NO_STAGE)) {
      served += shuffle.fallback().isEmpty() ? 1 : 0;
      leftToSort += shuffle.fallback().isEmpty() ? 0 : 1;
    }
    totals = Counter.sum(totals, shuffle.counters());
    shuffles.merge(shuffle.id(), shuffle, Shuffle::plus);
    if (shuffles.size() > MAX_ROWS) {
      shuffles.pollFirstEntry();
    }
  }

  /** Keeps the fullest sample in each of some equal spans of time, so that peaks stay. */
  private static List<PoolUse> thinned(List<PoolUse> samples) {
    var times = samples.stream().mapToLong(PoolUse::timeMillis).summaryStatistics();
    long span = (times.getMax() - times.getMin()) / (MAX_ROWS / 2) + 1;
    Comparator<PoolUse> byBytes =
        Comparator.comparingLong(use -> use.hostBytes() + use.gpuBytes() + use.diskBytes());
    Map<Long, PoolUse> kept = new TreeMap<>();
    for (PoolUse sample : samples) {
      kept.merge(
          (sample.timeMillis() - times.getMin()) / span, sample, BinaryOperator.maxBy(byBytes));
    }
    return new ArrayList<>(kept.values());
  }

  /** Returns whether no event has been added. */
  public synchronized boolean isEmpty() {
    return release.isEmpty();
  }

  /** Returns sentences that say what Faro did, and then what to change. */
  public List<String> sentences() {
    Verdict verdict = new Verdict(view());
    List<String> all = new ArrayList<>(verdict.totals());
    all.addAll(verdict.changes().isEmpty() ? List.of(Verdict.ALL_WELL) : verdict.changes());
    return all;
  }

  synchronized View view() {
    return new View(
        release,
        served,
        leftToSort,
        newerEvents,
        totals,
        List.copyOf(shuffles.values()),
        List.copyOf(executors.values()),
        List.copyOf(poolUse),
        List.copyOf(warnings));
  }
}
