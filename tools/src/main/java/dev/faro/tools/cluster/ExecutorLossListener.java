package dev.faro.tools.cluster;

import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;

/**
 * Fails the running jobs once executors keep exiting. Spark would otherwise restart them for ever
 * if they exit after registering, as they do when a plugin cannot start.
 */
final class ExecutorLossListener extends SparkListener {
  private static final int LIMIT = 3;

  private final SparkContext context;
  private int lost;

  ExecutorLossListener(SparkContext context) {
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
