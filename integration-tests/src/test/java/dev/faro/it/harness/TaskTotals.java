package dev.faro.it.harness;

import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.spark.FetchFailed;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

/**
 * Spark's own shuffle metrics, summed over the successful tasks of a job.
 *
 * @param fetchFailures how long each task ran that ended in a fetch failure
 */
public record TaskTotals(
    long bytesWritten,
    long recordsWritten,
    long bytesRead,
    long recordsRead,
    long remoteBytes,
    long remoteBlocks,
    List<Duration> fetchFailures)
    implements Serializable {

  static final class Listener extends SparkListener {
    private final List<TaskMetrics> tasks = new ArrayList<>();
    private final List<Duration> fetchFailures = new ArrayList<>();

    @Override
    public synchronized void onTaskEnd(SparkListenerTaskEnd end) {
      if (end.taskInfo().successful()) {
        tasks.add(end.taskMetrics());
      } else if (end.reason() instanceof FetchFailed) {
        fetchFailures.add(Duration.ofMillis(end.taskInfo().duration()));
      }
    }

    synchronized TaskTotals totals() {
      return new TaskTotals(
          sum(task -> task.shuffleWriteMetrics().bytesWritten()),
          sum(task -> task.shuffleWriteMetrics().recordsWritten()),
          sum(task -> task.shuffleReadMetrics().totalBytesRead()),
          sum(task -> task.shuffleReadMetrics().recordsRead()),
          sum(task -> task.shuffleReadMetrics().remoteBytesRead()),
          sum(task -> task.shuffleReadMetrics().remoteBlocksFetched()),
          List.copyOf(fetchFailures));
    }

    private long sum(ToLongFunction<TaskMetrics> metric) {
      return tasks.stream().mapToLong(metric).sum();
    }
  }
}
