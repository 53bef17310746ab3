package dev.faro.shuffle.metrics;

import java.util.List;
import java.util.Map;
import org.apache.spark.scheduler.SparkListenerEvent;

/**
 * What Faro has done since its last event in the event log. Counters add up over the events.
 *
 * <p>This is a stored format, which every later release must read. Spark writes this class's name
 * and the names of all components as JSON, so none may change. Components may be added.
 *
 * @param version the format's version, which rises if a component changes its meaning
 * @param release the version of Faro that wrote it
 */
public record FaroEvent(
    int version,
    String release,
    List<Shuffle> shuffles,
    List<Executor> executors,
    List<PoolUse> poolUse,
    List<Warning> warnings)
    implements SparkListenerEvent {
  static final int VERSION = 1;

  /**
   * One shuffle.
   *
   * @param stage the map stage, or -1 if an earlier event has named it
   * @param name the job's description, or else the stage's name
   * @param fallback why the sort shuffle served it, or empty
   */
  public record Shuffle(
      int id, int stage, String name, String fallback, Map<String, Long> counters) {
    static final int NO_STAGE = -1;

    static Shuffle ofCounters(int id, Map<String, Long> counters) {
      return new Shuffle(id, NO_STAGE, "", "", counters);
    }

    Shuffle plus(Shuffle later) {
      Shuffle named = stage == NO_STAGE ? later : this;
      return new Shuffle(
          id, named.stage, named.name, named.fallback, Counter.sum(counters, later.counters));
    }
  }

  /**
   * One executor.
   *
   * @param ucx the UCX library, as in the startup log line
   * @param pools by name, as they were after its latest task
   */
  public record Executor(
      String id, String host, String ucx, Map<String, Fill> pools, Map<String, Long> counters) {
    Executor plus(Executor later) {
      return new Executor(id, host, ucx, later.pools, Counter.sum(counters, later.counters));
    }
  }

  /** {@code shortfallBytes} is the most that one shuffle needed beyond the cap. */
  public record Fill(long usedBytes, long capBytes, long shortfallBytes) {}

  /** The map output that all executors held. GPU memory is device and managed memory. */
  public record PoolUse(long timeMillis, long hostBytes, long gpuBytes, long diskBytes) {}

  /** {@code jvm} is an executor's id, or "driver". */
  public record Warning(String jvm, String text) {}
}
