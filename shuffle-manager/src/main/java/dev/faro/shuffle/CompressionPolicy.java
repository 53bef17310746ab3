package dev.faro.shuffle;

import dev.faro.shuffle.client.RateLimiter;
import dev.faro.shuffle.compat.Cluster;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.transport.Interfaces;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.apache.spark.storage.BlockManager;

/**
 * Whether output will cross a network so slow that it is better kept compressed. LZ4 costs both
 * ends together about two seconds a GB and halves the bytes, so it pays below 2 Gbit/s for each
 * core. Any thread may call.
 */
final class CompressionPolicy implements BooleanSupplier {
  private static final long FAST_MEGABITS_PER_CORE = 2000;

  private final BlockManager blockManager;
  private final LogOnce log;
  private final boolean slowLink;
  private final RateLimiter questions = new RateLimiter(Duration.ofSeconds(10), System::nanoTime);
  private volatile boolean crossed;

  /** A link that does not tell its speed, as in most clouds, counts as slow. */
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
    return slowLink && isCrossed();
  }

  /** One map asks the driver now and then, and only while all executors share this host. */
  private boolean isCrossed() {
    if (!crossed && questions.tryAcquire()) {
      ask();
    }
    return crossed;
  }

  private void ask() {
    try {
      crossed = Cluster.spansHosts(blockManager);
    } catch (Exception noAnswer) { // Scala throws checked exceptions without declaring them.
      return;
    }
    if (crossed) {
      log.inform(
          CompressionPolicy.class,
          "compresses output in memory too, since it will cross a network without RDMA that has"
              + " less than 2 Gbit/s for each core");
    }
  }
}
