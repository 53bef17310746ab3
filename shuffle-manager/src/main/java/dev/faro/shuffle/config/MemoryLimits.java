package dev.faro.shuffle.config;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;

/**
 * All the memory that one executor's Faro may take.
 *
 * @param receiveBytes shared by all readers, off the heap
 * @param readerBytes what one reader may have in flight
 * @param stagingBytes for what peers cannot get where it lies, off the heap
 * @param arenaBytes one map task's buffer, on the heap
 * @param squeezed whether the default for {@code hostBytes} had to fit a container's overhead
 */
public record MemoryLimits(
    long hostBytes,
    long deviceBytes,
    long managedBytes,
    long nicBytes,
    long receiveBytes,
    long readerBytes,
    long stagingBytes,
    int arenaBytes,
    boolean squeezed) {
  private static final long MIB = 1 << 20;
  private static final Pattern LOCAL_CORES =
      Pattern.compile("local(?:\\[|-cluster\\[\\s*\\d+\\s*,)\\s*(\\d{1,6})\\s*[,\\]]");

  /** {@code totalBytes} is the container's limit, where there is one. */
  record Machine(long heapBytes, long totalBytes, int cores) {
    static Machine current() {
      Runtime runtime = Runtime.getRuntime();
      long total =
          ManagementFactory.getOperatingSystemMXBean() instanceof OperatingSystemMXBean system
              ? system.getTotalMemorySize()
              : Long.MAX_VALUE;
      return new Machine(runtime.maxMemory(), total, runtime.availableProcessors());
    }
  }

  public boolean wantsGpu() {
    return deviceBytes > 0 || managedBytes > 0;
  }

  static MemoryLimits of(SparkConf conf, Machine machine) {
    String master = conf.get("spark.master", "");
    boolean container = master.equals("yarn") || master.startsWith("k8s:");
    Matcher local = LOCAL_CORES.matcher(master);
    int cores =
        local.lookingAt()
            ? Integer.parseInt(local.group(1))
            : conf.getInt("spark.executor.cores", container ? 1 : machine.cores());
    int slots = Math.max(1, cores);

    long spare =
        container ? overheadBytes(conf) : Math.max(0, machine.totalBytes() - machine.heapBytes());
    long inFlight = conf.getSizeAsMb("spark.reducer.maxSizeInFlight", "48m") * MIB;
    long receive = Math.max(8 * MIB, Math.min(slots * inFlight, spare / 12));
    Optional<Long> host = Setting.HOST_SIZE.read(conf);
    return new MemoryLimits(
        host.orElse(container ? spare / 6 : Math.min(machine.heapBytes() / 2, spare / 4)),
        Setting.DEVICE_SIZE.read(conf).orElse(0L),
        Setting.MANAGED_SIZE.read(conf).orElse(0L),
        Setting.NIC_SIZE.read(conf).orElse(0L),
        receive,
        Math.min(inFlight, receive / slots),
        receive / 2,
        (int) Math.max(MIB, Math.min(32 * MIB, machine.heapBytes() / slots / 16)),
        container && host.isEmpty());
  }

  /** Spark's own formula. A larger factor that Kubernetes gives to Python is Python's to use. */
  private static long overheadBytes(SparkConf conf) {
    if (conf.contains("spark.executor.memoryOverhead")) {
      return mebibytes(conf, "spark.executor.memoryOverhead", "0");
    }
    double factor = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1);
    return Math.max(
        mebibytes(conf, "spark.executor.minMemoryOverhead", "384m"),
        (long) (factor * mebibytes(conf, "spark.executor.memory", "1g")));
  }

  private static long mebibytes(SparkConf conf, String key, String otherwise) {
    return conf.getSizeAsMb(key, otherwise) * MIB;
  }
}
