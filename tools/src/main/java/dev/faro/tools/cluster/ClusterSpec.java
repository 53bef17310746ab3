package dev.faro.tools.cluster;

import dev.faro.tools.cli.Arguments;
import dev.faro.tools.cli.CommandException;
import dev.faro.tools.launcher.Link;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.network.util.JavaUtils;

/**
 * The executor JVMs that every variant gets.
 *
 * @param heapMib the heap of one of Faro's executors
 * @param conf Spark settings for every variant
 * @param rapids present if every variant runs its SQL on the GPU
 * @param link present if each executor is on a test host of its own, behind such a link
 */
public record ClusterSpec(
    int executors,
    int cores,
    long heapMib,
    Map<String, String> conf,
    Optional<RapidsSpec> rapids,
    Optional<Link> link) {
  static final String MASTER = "spark.master";
  public static final String POOL = "spark.shuffle.faro.host.size";
  private static final Map<String, String> RESERVED =
      Map.of(
          "spark.shuffle.manager", "each shuffle is run in turn",
          "spark.master", "only the benchmark runs elsewhere, with --master",
          "spark.executor.instances", "use --executors",
          "spark.executor.cores", "use --cores",
          "spark.executor.memory", "use --memory");

  public ClusterSpec(int executors, int cores, long heapMib, Map<String, String> conf) {
    this(executors, cores, heapMib, conf, Optional.empty(), Optional.empty());
  }

  /** Returns the names of the options that {@link #parse} reads, together with {@code others}. */
  public static Set<String> optionsAnd(String... others) {
    return Stream.concat(
            Stream.of("--executors", "--cores", "--memory", "--conf"), Stream.of(others))
        .collect(Collectors.toSet());
  }

  /** Reads the options; by default the executors share out {@code machineCores}. */
  public static ClusterSpec parse(
      Arguments arguments, int defaultExecutors, int machineCores, Map<String, String> defaults) {
    int executors = arguments.count("--executors", 1, defaultExecutors);
    int cores = arguments.count("--cores", 1, Math.max(1, machineCores / executors));
    String memory = arguments.text("--memory").orElse(Math.max(2, cores) + "g");
    long heapMib = mebibytes("--memory", memory);
    if (heapMib < 512) {
      throw Arguments.rejected("--memory", memory, "at least 512m, with its unit");
    }
    Map<String, String> conf = new TreeMap<>(defaults);
    for (String setting : arguments.all("--conf")) {
      String[] parts = setting.split("=", 2);
      if (parts.length < 2 || !parts[0].startsWith("spark.")) {
        throw Arguments.rejected("--conf", setting, "of the form spark.name=value");
      }
      if (RESERVED.containsKey(parts[0])) {
        throw new CommandException("--conf cannot set " + parts[0] + ": " + RESERVED.get(parts[0]));
      }
      conf.put(parts[0], parts[1]);
    }
    if (conf.containsKey(POOL)) {
      mebibytes(POOL, conf.get(POOL));
    }
    return new ClusterSpec(executors, cores, heapMib, conf);
  }

  /** Returns the same executors on a cluster, in place of this machine. */
  public ClusterSpec on(String master) {
    return withDefaults(Map.of(MASTER, master));
  }

  /** Returns the same executors, each on a test host of its own behind a link. */
  public ClusterSpec behind(Link link) {
    return new ClusterSpec(executors, cores, heapMib, conf, rapids, Optional.of(link));
  }

  public boolean isOnThisMachine() {
    return !conf.containsKey(MASTER);
  }

  public ClusterSpec withDefaults(Map<String, String> defaults) {
    Map<String, String> all = new TreeMap<>(defaults);
    all.putAll(conf);
    return new ClusterSpec(executors, cores, heapMib, all, rapids, link);
  }

  public int totalCores() {
    return executors * cores;
  }

  /** Returns the host memory that Faro's pool adds to each executor. */
  public long poolMib() {
    return conf.containsKey(POOL) ? mebibytes(POOL, conf.get(POOL)) : heapMib / 2;
  }

  /** Describes the executors and their memory in one line. */
  public String describe() {
    if (rapids.isPresent()) {
      return String.format(
          Locale.ROOT,
          "Executors: %d x %d cores, each with %d MiB of heap, %d MiB more of host memory and %d"
              + " MiB of GPU memory",
          executors,
          cores,
          heapMib,
          RapidsSpec.offHeapMib(this),
          rapids.get().gpuMib());
    }
    return String.format(
        Locale.ROOT,
        "Executors: %d x %d core%s, each with %d MiB (stock: all heap; Faro: %d heap + %d host"
            + " pool)%s",
        executors,
        cores,
        cores == 1 ? "" : "s",
        heapMib + poolMib(),
        heapMib,
        poolMib(),
        link.map(each -> ", on a host of its own (" + each.describe() + ")").orElse(""));
  }

  static long mebibytes(String name, String size) {
    try {
      return JavaUtils.byteStringAsBytes(size) >> 20;
    } catch (IllegalArgumentException e) {
      throw Arguments.rejected(name, size, "a size such as 1500m or 4g");
    }
  }
}
