package dev.faro.shuffle.compat;

import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;

/**
 * Writes to the application's event log from the thread that Spark writes it with. An event that
 * went through the listener bus would be dropped if the application stopped right after its job.
 */
public record EventLog(SparkContext context) {
  /** Has that thread call the listener, after it has written each event. */
  public void addListener(SparkListener listener) {
    context.listenerBus().addToEventLogQueue(listener);
  }

  /** Only such a listener may call. It does nothing if the event log is off. */
  public void write(SparkListenerEvent event) {
    if (context.eventLogger().isDefined()) {
      context.eventLogger().get().onOtherEvent(event);
    }
  }
}
