package dev.faro.shuffle.rapids;

import dev.faro.shuffle.config.MemoryLimits;
import dev.faro.shuffle.metrics.LogOnce;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;

/** Keeps Faro's share of the GPU out of RAPIDS' pool, which by default takes nearly all of it. */
public final class GpuReserve {
  private static final String PLUGIN = "com.nvidia.spark.SQLPlugin";
  private static final String RESERVE = "spark.rapids.memory.gpu.reserve";
  private static final String RAPIDS_DEFAULT = "640m";

  /** Under this prefix, Spark passes what RAPIDS' driver plugin read to its executor plugin. */
  private static final String FOR_EXECUTORS = "spark.plugins.internal.conf." + PLUGIN + ".";

  private GpuReserve() {}

  /**
   * Raises RAPIDS' reserve in the driver's own configuration, while the shuffle manager is built.
   * Spark 3.5 does that before it starts the plugins, and Spark 4 after them. Both do it before any
   * executor starts.
   */
  public static void addTo(SparkConf conf, MemoryLimits limits, LogOnce log) {
    boolean hasRapids =
        Stream.of(conf.get("spark.plugins", "").split(",")).anyMatch(n -> n.trim().equals(PLUGIN));
    if (!hasRapids || !limits.wantsGpu() || !conf.get("spark.executor.id", "").equals("driver")) {
      return;
    }
    long share = limits.deviceBytes() + limits.managedBytes() + limits.receiveBytes();
    String reserve = Long.toString(conf.getSizeAsBytes(RESERVE, RAPIDS_DEFAULT) + share);
    conf.set(RESERVE, reserve);
    conf.set(FOR_EXECUTORS + RESERVE, reserve);
    log.inform(
        GpuReserve.class, "adds its %d MiB of GPU memory to %s".formatted(share >> 20, RESERVE));
  }
}
