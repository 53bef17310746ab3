package dev.faro.shuffle.fallback;

import dev.faro.shuffle.metrics.LogOnce;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.FetchFailed;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/**
 * On the driver, ends a job that has fetched blocks of a Faro shuffle by id, and names the cure.
 *
 * <p>The shuffle service and the fallback storage run none of Faro's code, so their errors cannot
 * name it. Spark would also take each error for a lost executor, and run the maps again several
 * times before it gave up. Thread-safe.
 */
public final class BlockIdReadListener {
  /** Spark's fetcher raises every failure here. Faro's reader does not use that class. */
  private static final String STOCK_FETCHER =
      "ShuffleBlockFetcherIterator.throwFetchFailedException";

  private final Set<Integer> faroShuffles = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean listening = new AtomicBoolean();
  private final LogOnce log;

  public BlockIdReadListener(LogOnce log) {
    this.log = log;
  }

  /** Watches a shuffle that Faro serves. */
  public void watch(SparkContext context, int shuffleId) {
    faroShuffles.add(shuffleId);
    if (!listening.getAndSet(true)) {
      context.addSparkListener(
          new SparkListener() {
            @Override
            public void onTaskEnd(SparkListenerTaskEnd end) {
              cancelIfReadById(context, end);
            }
          });
    }
  }

  public void forget(int shuffleId) {
    faroShuffles.remove(shuffleId);
  }

  private void cancelIfReadById(SparkContext context, SparkListenerTaskEnd end) {
    if (end.reason() instanceof FetchFailed failure
        && faroShuffles.contains(failure.shuffleId())
        && failure.message().contains(STOCK_FETCHER)) {
      String refusal = BlockIdReaders.refusal(failure.shuffleId());
      log.warn(BlockIdReadListener.class, refusal + ".");
      context.cancelStage(end.stageId(), "Faro " + refusal);
    }
  }
}
