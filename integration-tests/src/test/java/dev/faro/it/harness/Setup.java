package dev.faro.it.harness;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;

/**
 * The settings of one application.
 *
 * @param name names the folder of its logs
 * @param executors separate executor JVMs, or 0 for local mode
 */
public record Setup(String name, int executors, Map<String, String> settings)
    implements Serializable {

  /** Two executor JVMs on Faro, each with one core and a heap of 1 GiB. */
  public static Setup cluster(String name) {
    return onFaro(name, 2).set("spark.master", "local-cluster[2,1,2048]");
  }

  /** Local mode on Faro, with two cores. */
  public static Setup local(String name) {
    return onFaro(name, 0).set("spark.master", "local[2]");
  }

  private static Setup onFaro(String name, int executors) {
    return new Setup(name, executors, Map.of())
        .set("spark.app.name", name)
        .set("spark.shuffle.manager", "dev.faro.shuffle.FaroShuffleManager")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.master.rest.enabled", "false")
        .set("spark.ui.enabled", "false")
        .set("spark.locality.wait", "0")
        .set("spark.sql.shuffle.partitions", "8")
        // Retries would hide a task that fails once.
        .set("spark.task.maxFailures", "1");
  }

  public Setup set(String key, String value) {
    Map<String, String> changed = new HashMap<>(settings);
    changed.put(key, value);
    return new Setup(name, executors, Map.copyOf(changed));
  }

  /** Appends to a setting that is a list. */
  Setup add(String key, String separator, String value) {
    return set(key, settings.containsKey(key) ? settings.get(key) + separator + value : value);
  }

  /** Sets one of Faro's own settings. */
  public Setup faro(String key, String value) {
    return set("spark.shuffle.faro." + key, value);
  }

  /** Puts Faro on the executors' class path, for test code that refers to Faro's classes. */
  public Setup withFaroInSight() {
    return set("spark.executor.extraClassPath", Suite.path("faro.jar").toString());
  }

  /** Asks for the system's UCX, and skips the test where there is one. */
  public Setup withoutUcx() {
    assumeFalse(Machine.systemHasUcx(), "this system has a UCX of its own");
    return faro("ucx.library", "system");
  }

  /** Forbids fallbacks, unless this machine has no UCX and so needs one. */
  public Setup required() {
    return faro("required", String.valueOf(Machine.expectsUcx()));
  }
}
