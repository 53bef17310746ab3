package dev.faro.shuffle.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.package$;
import org.apache.spark.util.Utils;
import scala.Tuple2;

/**
 * Warnings about settings that are accepted, but are unlikely to do what the user meant. The log
 * prefixes each with "Faro".
 */
public final class SettingWarnings {
  private static final long KIB = 1 << 10;
  private static final long MIB = 1 << 20;

  /** A bare number up to this is taken for GiB, and a larger one for MiB. */
  private static final long MAX_GUESSED_GIB = 64;

  private static final List<Setting<Long>> POOL_SIZES =
      List.of(Setting.HOST_SIZE, Setting.DEVICE_SIZE, Setting.MANAGED_SIZE);
  private static final List<Setting<?>> SETTABLE_BY_JOBS =
      List.of(Setting.ENABLED, Setting.BLOCK_ID_READERS);

  /** A copy of the settings at startup, since users can change a context's own later. */
  private final SparkConf conf;

  /** Takes settings that {@link FaroConf#of} has accepted. */
  public SettingWarnings(SparkConf conf) {
    this.conf = conf.clone();
  }

  /** On the driver, returns the warnings that apply to the whole application. */
  public List<String> ofApplication() {
    if (!conf.get("spark.executor.id", "driver").equals("driver")) {
      return List.of();
    }
    List<String> warnings = new ArrayList<>();
    POOL_SIZES.forEach(size -> tooSmall(size, MIB).ifPresent(warnings::add));
    tooSmall(Setting.NIC_SIZE, KIB).ifPresent(warnings::add);
    Stream.of(conf.getAll())
        .map(Tuple2::_1)
        .sorted()
        .forEach(key -> misspelt(key).ifPresent(warnings::add));
    warnings.addAll(Accelerator.warnings(conf));
    boolean cameByJars = getClass().getClassLoader() != SparkConf.class.getClassLoader();
    missingClassPath(package$.MODULE$.SPARK_VERSION(), cameByJars).ifPresent(warnings::add);
    return warnings;
  }

  /** Spark 3's executors build the shuffle manager before they fetch the application's jars. */
  Optional<String> missingClassPath(String sparkVersion, boolean cameByJars) {
    String master = conf.get("spark.master", "local");
    boolean hasExecutors = !master.startsWith("local") || master.startsWith("local-cluster");
    return sparkVersion.startsWith("3.")
            && cameByJars
            && hasExecutors
            && conf.get("spark.executor.extraClassPath", "").isBlank()
        ? Optional.of(
            "needs its jar on the executors' class path under Spark 3.5, where --jars is not"
                + " enough; add the jar to spark.executor.extraClassPath, or to $SPARK_HOME/jars on"
                + " each host.")
        : Optional.empty();
  }

  /** Returns the warnings that depend on this executor's machine. */
  public List<String> ofExecutor() {
    MemoryLimits.Machine machine = MemoryLimits.Machine.current();
    return tooLarge(machine.totalBytes(), machine.heapBytes()).stream().toList();
  }

  /**
   * Returns the warnings about settings that a job has changed since startup.
   *
   * @param localProperties the calling thread's, which hold its session's settings during a query
   */
  public List<String> ofJob(Properties localProperties) {
    return localProperties.stringPropertyNames().stream()
        .filter(
            key -> !conf.contains(key) || !conf.get(key).equals(localProperties.getProperty(key)))
        .sorted()
        .flatMap(key -> misspelt(key).or(() -> tooLate(key)).stream())
        .toList();
  }

  private Optional<String> tooSmall(Setting<Long> size, long leastBytes) {
    return size.read(conf)
        .filter(bytes -> bytes > 0 && bytes < leastBytes)
        .map(
            bytes ->
                "understands %s as %s, which is too little to be of use. Did you mean %s? A size without a unit is in bytes."
                    .formatted(asWritten(size), describe(bytes), largerGuess(size)));
  }

  private String largerGuess(Setting<Long> size) {
    long number = number(size);
    if (size.equals(Setting.NIC_SIZE)) {
      return number + "k";
    }
    return number + (unit(size).isEmpty() && number <= MAX_GUESSED_GIB ? "g" : "m");
  }

  Optional<String> tooLarge(long totalBytes, long heapBytes) {
    Setting<Long> size = Setting.HOST_SIZE;
    long spare = Math.max(0, totalBytes - heapBytes);
    return size.read(conf)
        .filter(bytes -> bytes > spare)
        .map(
            bytes ->
                "understands %s as %s, but this host or container has only %s, of which the heap may take %s. It may swap, or the executor may be killed. Did you mean %s?"
                    .formatted(
                        asWritten(size),
                        describe(bytes),
                        describe(totalBytes),
                        describe(heapBytes),
                        smallerGuess(bytes, spare)));
  }

  /** Suggests the next smaller unit for a far too large size, else half the spare memory. */
  private static String smallerGuess(long bytes, long spare) {
    boolean wrongUnit = bytes / 4 > spare && bytes / KIB <= spare && bytes / KIB >= MIB;
    long mib = (wrongUnit ? bytes / KIB : spare / 2) / MIB;
    return mib > 0 && mib % KIB == 0 ? mib / KIB + "g" : mib + "m";
  }

  private static Optional<String> misspelt(String key) {
    return Typos.intendedKey(key)
        .map(
            meant ->
                "ignores %s, which is not one of its settings. Did you mean %s?"
                    .formatted(key, meant));
  }

  private static Optional<String> tooLate(String key) {
    return Setting.ALL.stream()
        .filter(setting -> setting.key().equals(key) && !SETTABLE_BY_JOBS.contains(setting))
        .findFirst()
        .map(
            setting ->
                "ignores the change to %s, which it reads only when the application starts; give it to spark-submit."
                    .formatted(key));
  }

  private String asWritten(Setting<Long> size) {
    return size.key() + "=" + conf.get(size.key());
  }

  private long number(Setting<Long> size) {
    return Long.parseLong(conf.get(size.key()).replaceAll("\\D", ""));
  }

  private String unit(Setting<Long> size) {
    return conf.get(size.key()).replaceAll("[\\d\\s]", "");
  }

  private static String describe(long bytes) {
    return Utils.bytesToString(bytes);
  }
}
