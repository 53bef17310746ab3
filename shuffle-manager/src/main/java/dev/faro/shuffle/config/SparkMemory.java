package dev.faro.shuffle.config;

import dev.faro.shuffle.config.MemoryLimits.Machine;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.internal.config.ConfigEntry$;
import org.apache.spark.internal.config.package$;
import scala.Option;

/**
 * The cores and the memory that Spark's settings give one executor. Spark's own entries parse the
 * values. Sizes are then clamped to between zero and {@link #MAX_BYTES}, so no sum overflows.
 */
final class SparkMemory {
  private static final long MIB = 1 << 20;
  private static final long MAX_BYTES = 1L << 50;

  /** The memory that a standalone worker withholds from its executors' heaps. */
  private static final long WORKER_RESERVE_BYTES = 1L << 30;

  private static final String CORES = "spark.executor.cores";
  private static final String HEAP = "spark.executor.memory";
  private static final String OVERHEAD_FACTOR = "spark.executor.memoryOverheadFactor";
  private static final String KUBERNETES_FACTOR = "spark.kubernetes.memoryOverheadFactor";

  private static final Pattern LOCAL = Pattern.compile("local\\[\\s*(\\d+)\\s*[,\\]]");
  private static final Pattern LOCAL_CLUSTER =
      Pattern.compile("local-cluster\\[\\s*(\\d+)\\s*,\\s*(\\d+)\\s*,\\s*(\\d+)\\s*]");

  static {
    // Spark's entries register themselves when this object is initialised.
    var unused = package$.MODULE$;
  }

  private final SparkConf conf;
  private final Machine machine;
  private final String master;

  SparkMemory(SparkConf conf, Machine machine) {
    this.conf = conf;
    this.machine = machine;
    this.master = conf.get("spark.master", "");
  }

  /** Whether the executor is killed when it exceeds its memory overhead. */
  boolean isContainer() {
    return master.equals("yarn") || master.startsWith("k8s:");
  }

  int cores() {
    Matcher local = LOCAL.matcher(master);
    Matcher cluster = LOCAL_CLUSTER.matcher(master);
    long cores;
    if (local.lookingAt()) {
      cores = Integer.parseInt(local.group(1));
    } else if (isContainer() || conf.contains(CORES)) {
      cores = number(CORES).orElse(1);
    } else {
      cores = cluster.matches() ? Integer.parseInt(cluster.group(2)) : machine.cores();
      if (isStandalone()) {
        cores = Math.min(cores, number("spark.cores.max").orElse(cores));
      }
    }
    return (int) Math.max(1, cores);
  }

  long maxBytesInFlight() {
    return mebibytes("spark.reducer.maxSizeInFlight").orElseThrow();
  }

  /** Returns the memory that the executor has beside what Spark itself may take. */
  long spareBytes() {
    if (isContainer()) {
      // Kubernetes' larger overhead factor is meant for Python workers, so it is not spare.
      return Math.min(overheadBytes(), overheadBytes(overheadFactor()));
    }
    long executors = executorsOnHost();
    return Math.max(0, clamp(machine.totalBytes()) / executors - heapBytes() - offHeapBytes());
  }

  /** Returns a container's overhead, by Spark's own formula. */
  long overheadBytes() {
    boolean byKubernetes =
        master.startsWith("k8s:")
            && conf.contains(KUBERNETES_FACTOR)
            && !conf.contains(OVERHEAD_FACTOR);
    return overheadBytes(byKubernetes ? conf.getDouble(KUBERNETES_FACTOR, 0) : overheadFactor());
  }

  private long overheadBytes(double factor) {
    // Spark 3.5 has no setting for the minimum.
    long least = mebibytes("spark.executor.minMemoryOverhead").orElse(384 * MIB);
    long bytes =
        mebibytes("spark.executor.memoryOverhead")
            .orElseGet(() -> Math.max(least, clamp((long) (factor * mebibytes(HEAP).orElse(0)))));
    // A resource profile that raises only the heap keeps the overhead of the default profile, which
    // the executor's settings no longer show.
    return Math.min(bytes, clamp(machine.totalBytes() - machine.heapBytes()));
  }

  /** Returns the overhead that Spark allows a JVM with this heap by default. */
  long defaultOverheadBytes() {
    return Math.max(384 * MIB, mebibytes(HEAP).orElse(0) / 10);
  }

  private double overheadFactor() {
    return (Double) value(OVERHEAD_FACTOR).get();
  }

  private boolean isStandalone() {
    return master.startsWith("spark:") || master.startsWith("local-cluster");
  }

  /** A worker starts executors until it is out of cores or of memory for their heaps. */
  private long executorsOnHost() {
    Matcher cluster = LOCAL_CLUSTER.matcher(master);
    if (cluster.matches()) {
      return Math.max(1, Integer.parseInt(cluster.group(1)))
          * executorsOnWorker(
              Integer.parseInt(cluster.group(2)), Integer.parseInt(cluster.group(3)) * MIB);
    }
    return isStandalone()
        ? executorsOnWorker(machine.cores(), machine.totalBytes() - WORKER_RESERVE_BYTES)
        : 1;
  }

  private long executorsOnWorker(int workerCores, long workerBytes) {
    return Math.max(1, Math.min(workerCores / cores(), workerBytes / Math.max(1, heapBytes())));
  }

  /** The JVM reports less than its -Xmx. Standalone mode reads a size with no unit as bytes. */
  private long heapBytes() {
    return clamp(
        Math.max(machine.heapBytes(), isStandalone() ? conf.getSizeAsBytes(HEAP, "0") : 0));
  }

  private long offHeapBytes() {
    return value("spark.memory.offHeap.enabled").contains(true)
        ? clamp(number("spark.memory.offHeap.size").orElse(0))
        : 0;
  }

  private OptionalLong mebibytes(String key) {
    return number(key).stream()
        .map(mib -> Math.max(0, Math.min(mib, MAX_BYTES / MIB)) * MIB)
        .findAny();
  }

  private OptionalLong number(String key) {
    Option<?> value = value(key);
    return value.isEmpty()
        ? OptionalLong.empty()
        : OptionalLong.of(((Number) value.get()).longValue());
  }

  /** Returns the value or Spark's default, or nothing if it has none or does not know the key. */
  private Option<?> value(String key) {
    ConfigEntry<?> entry = ConfigEntry$.MODULE$.findEntry(key);
    Object value = entry == null ? null : conf.get(entry);
    return value instanceof Option<?> optional ? optional : Option.apply(value);
  }

  private static long clamp(long bytes) {
    return Math.max(0, Math.min(bytes, MAX_BYTES));
  }
}
