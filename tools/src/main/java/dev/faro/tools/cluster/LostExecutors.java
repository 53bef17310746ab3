package dev.faro.tools.cluster;

import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;

/**
 * Fails the running jobs once executors keep exiting. Spark replaces for ever an executor that
 * exits after it has registered, as one does whose plugin cannot start.
 */
final class LostExecutors extends SparkListener {
  private static final int LIMIT = 3;

  private final SparkContext context;
  private int lost;

  LostExecutors(SparkContext context) {
    this.context = context;
  }

  @Override
  public void onExecutorRemoved(SparkListenerExecutorRemoved event) {
    if (++lost >= LIMIT) {
      for (int job : context.statusTracker().getActiveJobIds()) {
        context.cancelJob(
            job, "because " + lost + " executors have exited; their stderr in the logs says why");
      }
    }
  }
}
