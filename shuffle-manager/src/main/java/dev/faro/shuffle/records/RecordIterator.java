package dev.faro.shuffle.records;

import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.SparkShims;
import java.io.IOException;
import java.util.NoSuchElementException;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.collection.AbstractIterator;

/**
 * Iterates over a reader's records and counts them, for one consumer. The reader's memory is freed
 * once: by that consumer at the last record, or else when the task ends.
 *
 * <p>This class keeps no failure state. A subclass must either resume exactly after one, or repeat
 * it.
 */
public abstract class RecordIterator extends AbstractIterator<Product2<Object, Object>> {
  private static final int RECORDS_PER_REPORT = 4096;

  protected final PayloadStream stream;
  private final TaskContext context;
  private final Progress progress;

  protected RecordIterator(PayloadStream stream, ReadTask task) {
    this.stream = stream;
    this.context = task.context;
    this.progress = new Progress(task.metrics);
  }

  protected abstract boolean hasRecord() throws IOException;

  protected abstract Product2<Object, Object> readRecord() throws IOException;

  @Override
  public final boolean hasNext() {
    context.killTaskIfInterrupted();
    try {
      if (!progress.finished && !hasRecord()) {
        progress.finish(context, this);
      }
      return !progress.finished;
    } catch (IOException e) {
      throw SparkShims.rethrow(e);
    }
  }

  @Override
  public final Product2<Object, Object> next() {
    try {
      if (progress.finished || !hasRecord()) {
        throw new NoSuchElementException("The shuffle has no more records");
      }
      Product2<Object, Object> record = readRecord();
      if (++progress.unreported == RECORDS_PER_REPORT) {
        progress.report();
      }
      return record;
    } catch (IOException e) {
      throw SparkShims.rethrow(e);
    }
  }

  /** Frees what was read ahead and will not be delivered. */
  protected void discard() {}

  /** Whether {@link #discard} has to run even if the task's code drops the reader unfinished. */
  boolean needsDiscard() {
    return true;
  }

  /** Starts to fetch. */
  final void start() {
    progress.keptForDiscard = needsDiscard() ? this : null;
    context.addTaskCompletionListener(progress);
    stream.readAhead();
  }

  /**
   * What the task keeps of a reader until it ends. A task may open thousands, so this references
   * the reader only while it has something to discard. {@link OpenReaders} frees the streams.
   */
  private static final class Progress implements TaskCompletionListener {
    private final ShuffleReadMetricsReporter metrics;
    int unreported;
    volatile boolean finished;
    volatile @Nullable RecordIterator keptForDiscard;

    Progress(ShuffleReadMetricsReporter metrics) {
      this.metrics = metrics;
    }

    void report() {
      metrics.incRecordsRead(unreported);
      unreported = 0;
    }

    @Override
    public void onTaskCompletion(TaskContext context) {
      finish(context, keptForDiscard);
    }

    void finish(TaskContext context, @Nullable RecordIterator reader) {
      synchronized (this) {
        if (finished) {
          return;
        }
        finished = true;
      }
      keptForDiscard = null;
      if (reader != null) {
        reader.discard();
        reader.stream.release();
      }
      report();
      context.taskMetrics().mergeShuffleReadMetrics();
    }
  }
}
