package dev.faro.shuffle.config;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Optional;
import org.apache.spark.SparkConf;

/**
 * All the memory that one executor's Faro may take.
 *
 * @param receiveBytes shared by all readers, off the heap
 * @param readerBytes what one reader may have in flight
 * @param stagingBytes bounce buffers for bytes that peers cannot get in place, off the heap
 * @param cores how many tasks share the buffers
 * @param writeBufferBytes per map task, on the heap; also the cap for a task's suspended readers
 * @param limitedByOverhead whether the default {@code hostBytes} had to fit a container's overhead
 * @param requestedHostBytes the size that the user set, which a container may have no room for
 */
public record MemoryLimits(
    long hostBytes,
    long deviceBytes,
    long managedBytes,
    long nicBytes,
    long receiveBytes,
    long readerBytes,
    long stagingBytes,
    int cores,
    int writeBufferBytes,
    boolean limitedByOverhead,
    Optional<Long> requestedHostBytes) {
  private static final long MIB = 1 << 20;

  /** Off-heap memory per task: scratch buffers, and receive buffers past the pool's cap. */
  private static final long TASK_BYTES = 13 * MIB;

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

  /**
   * Returns the memory overhead that keeps all that these settings give a container, and adds room
   * for that host pool and the buffers. Returns nothing where executors are not containers.
   */
  public static Optional<Long> overheadFor(SparkConf conf, long hostBytes) {
    SparkMemory spark = new SparkMemory(conf, new Machine(0, Long.MAX_VALUE, 1));
    if (!spark.isContainer()) {
      return Optional.empty();
    }
    long present = Math.max(spark.overheadBytes(), spark.defaultOverheadBytes());
    long receive = Math.max(8 * MIB, spark.cores() * spark.maxBytesInFlight());
    return Optional.of(present + hostBytes + receive + receive / 2 + spark.cores() * TASK_BYTES);
  }

  static MemoryLimits of(SparkConf conf, Machine machine) {
    SparkMemory spark = new SparkMemory(conf, machine);
    int slots = spark.cores();
    long spare = spark.spareBytes();
    long inFlight = spark.maxBytesInFlight();
    // This is the smaller of slots * inFlight and spare / 12, but the product could overflow.
    long wanted = inFlight > spare / 12 / slots ? spare / 12 : slots * inFlight;
    long receive = Math.max(8 * MIB, wanted);
    long staging = receive / 2;

    Optional<Long> asked = Setting.HOST_SIZE.read(conf);
    long host = spark.isContainer() ? spare / 6 : Math.min(machine.heapBytes() / 2, spare / 4);
    if (asked.isPresent() && spark.isContainer()) {
      // Reserve for the JVM what Faro's default sizes would leave it of the default overhead.
      long jvm = spark.defaultOverheadBytes() * 2 / 3;
      long room = spark.overheadBytes() - jvm - receive - staging - slots * TASK_BYTES;
      host = Math.min(asked.get(), Math.max(host, room));
    } else if (asked.isPresent()) {
      host = asked.get();
    }
    return new MemoryLimits(
        host,
        Setting.DEVICE_SIZE.read(conf).orElse(0L),
        Setting.MANAGED_SIZE.read(conf).orElse(0L),
        Setting.NIC_SIZE.read(conf).orElse(0L),
        receive,
        Math.min(inFlight, receive / slots),
        staging,
        slots,
        (int) Math.max(MIB, Math.min(32 * MIB, machine.heapBytes() / slots / 16)),
        spark.isContainer() && asked.isEmpty(),
        asked);
  }
}
