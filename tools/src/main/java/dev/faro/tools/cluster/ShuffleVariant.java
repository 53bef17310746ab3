package dev.faro.tools.cluster;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** A shuffle implementation to measure, and the Spark settings that select and tune it. */
public enum ShuffleVariant {
  /** The sort shuffle with Spark's defaults. */
  STOCK,
  /** The sort shuffle with no file per block, no compression and its files in memory. */
  TUNED,
  /** The sort shuffle with zstd in place of LZ4, which suits a slow link. */
  ZSTD,
  /** RAPIDS' own shuffle through host memory, tuned for speed. */
  MULTITHREADED,
  /** RAPIDS' own shuffle from GPU to GPU. */
  UCX,
  FARO;

  /** Where {@link #TUNED} keeps its files. */
  public static final String MEMORY_FOLDER = "/dev/shm";

  static final String FARO_MANAGER = "dev.faro.shuffle.FaroShuffleManager";

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Returns the settings with secrets hidden, since a report may be shared. */
  public Map<String, String> redactedSettings(ClusterSpec cluster) {
    Map<String, String> settings = settings(cluster);
    settings.replaceAll(
        (key, value) ->
            (key + value).matches("(?is).*(secret|password|token|access.?key).*")
                ? "(hidden)"
                : value);
    return settings;
  }

  /** Returns all the settings of this variant's application. */
  Map<String, String> settings(ClusterSpec cluster) {
    Map<String, String> settings = new TreeMap<>();
    settings.put("spark.app.name", "Faro comparison: " + label());
    settings.put("spark.driver.memory", "2g");
    // Only local-cluster mode turns host-local reads off, which would slow the sort shuffle.
    settings.put("spark.shuffle.readHostLocalDisk", "true");
    cluster.rapids().ifPresent(rapids -> settings.putAll(rapids.settings(this, cluster)));
    cluster
        .conf()
        .forEach(
            (key, value) ->
                settings.merge(
                    key,
                    value,
                    (own, given) -> key.endsWith("ClassPath") ? own + ":" + given : given));

    // The sort shuffle gets the size of Faro's pool as extra heap. RAPIDS gets it off the heap.
    boolean poolAsHeap = this != FARO && cluster.rapids().isEmpty();
    long heapMib = cluster.heapMib() + (poolAsHeap ? cluster.poolMib() : 0);
    if (!cluster.isOnThisMachine()) {
      settings.put("spark.cores.max", Integer.toString(cluster.totalCores()));
      // YARN and Kubernetes reserve room for Faro's pool only if it is part of the overhead.
      long overheadMib = Math.max(384, (cluster.heapMib() + cluster.poolMib()) / 10);
      settings.putIfAbsent(
          "spark.executor.memoryOverhead",
          overheadMib + (poolAsHeap ? 0 : offHeapMib(cluster)) + "m");
    }
    settings.putIfAbsent(
        ClusterSpec.MASTER,
        "local-cluster[" + cluster.executors() + "," + cluster.cores() + "," + heapMib + "]");
    settings.put("spark.executor.instances", Integer.toString(cluster.executors()));
    settings.put("spark.executor.cores", Integer.toString(cluster.cores()));
    settings.put("spark.executor.memory", heapMib + "m");
    settings.put("spark.dynamicAllocation.enabled", "false");
    settings.put("spark.shuffle.manager", manager());
    if (this == TUNED) {
      settings.put("spark.shuffle.sort.bypassMergeThreshold", "0");
      settings.put("spark.shuffle.compress", "false");
      settings.put("spark.shuffle.spill.compress", "false");
      settings.put("spark.local.dir", MEMORY_FOLDER);
    } else if (this == ZSTD) {
      settings.put("spark.io.compression.codec", "zstd");
    } else if (this == FARO) {
      settings.putIfAbsent(ClusterSpec.POOL, cluster.poolMib() + "m");
    }
    return settings;
  }

  private static long offHeapMib(ClusterSpec cluster) {
    return cluster.rapids().isPresent() ? RapidsSpec.offHeapMib(cluster) : cluster.poolMib();
  }

  private String manager() {
    return switch (this) {
      case STOCK, TUNED, ZSTD -> "sort";
      case MULTITHREADED, UCX -> RapidsSpec.ownShuffleManager();
      case FARO -> FARO_MANAGER;
    };
  }
}
