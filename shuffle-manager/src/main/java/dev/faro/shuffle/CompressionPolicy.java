package dev.faro.shuffle;

import dev.faro.shuffle.client.RateLimiter;
import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.transport.Interfaces;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.apache.spark.storage.BlockManager;

/**
 * Decides whether map output is compressed in memory, because it will cross a slow network. LZ4
 * costs both ends together about two seconds per GB and halves the bytes, so it pays below 2 Gbit/s
 * per core. Thread-safe.
 */
final class CompressionPolicy implements BooleanSupplier {
  private static final long FAST_MEGABITS_PER_CORE = 2000;

  private final BlockManager blockManager;
  private final LogOnce log;
  private final boolean slowLink;
  private final RateLimiter driverQueries =
      new RateLimiter(Duration.ofSeconds(10), System::nanoTime);
  private volatile boolean multiHost;

  /** A link that does not report its speed, as in most clouds, counts as slow. */
  CompressionPolicy(BlockManager blockManager, boolean usesRdma, LogOnce log) {
    this.blockManager = blockManager;
    this.log = log;
    this.slowLink =
        !usesRdma
            && Interfaces.megabitsOf(blockManager.blockManagerId().host())
                < FAST_MEGABITS_PER_CORE * Runtime.getRuntime().availableProcessors();
  }

  @Override
  public boolean getAsBoolean() {
    return slowLink && isMultiHost();
  }

  /** Asks the driver at a limited rate, and stops asking once a second host has been seen. */
  private boolean isMultiHost() {
    if (!multiHost && driverQueries.tryAcquire()) {
      queryDriver();
    }
    return multiHost;
  }

  private void queryDriver() {
    try {
      multiHost = Cluster.spansHosts(blockManager);
    } catch (Exception noAnswer) { // Scala throws checked exceptions without declaring them.
      return;
    }
    if (multiHost) {
      log.inform(
          CompressionPolicy.class,
          "compresses output in memory too, since it will cross a network without RDMA that has"
              + " less than 2 Gbit/s for each core");
    }
  }
}
