package dev.faro.rapids;

import com.nvidia.spark.rapids.GpuSemaphore$;
import com.nvidia.spark.rapids.RmmRapidsRetryIterator$;
import com.nvidia.spark.rapids.jni.GpuSplitAndRetryOOM;
import dev.faro.shuffle.compat.Sequences;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.device.DeviceBlock;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;
import scala.collection.AbstractIterator;
import scala.collection.Iterator;

/**
 * One reader's batches. It fetches blocks without RAPIDS' semaphore, unless the task already holds
 * it, and then assembles them under RAPIDS' out-of-memory retry.
 *
 * <p>Blocks that a task leaves unread are in Faro's memory, and are freed when the task ends.
 */
final class BatchIterator extends AbstractIterator<Product2<Object, Object>> {
  private final Iterator<Product2<Object, Object>> blocks;
  private final BatchAssembler assembler;
  private final long targetBytes;
  private final TaskContext task;

  /** Fetched and not yet assembled. A failed fetch leaves them here for the next call. */
  private final List<DeviceBlock> fetched = new ArrayList<>();

  private long fetchedBytes;

  /** The assembled batches: one, or several if an out-of-memory retry split the input. */
  private @Nullable Iterator<ColumnarBatch> assembled;

  /** RAPIDS closes the blocks when it gives up on them, so the read cannot go on. */
  private @Nullable Throwable failure;

  /** The blocks of one attempt, which RAPIDS closes when it has succeeded or given up. */
  private record Attempt(List<DeviceBlock> blocks) implements AutoCloseable {
    scala.collection.immutable.List<Attempt> halve() {
      if (blocks.size() < 2) {
        close();
        throw new GpuSplitAndRetryOOM("GPU OutOfMemory: one shuffle block cannot be split");
      }
      int half = blocks.size() / 2;
      // Sequences.toScala reverses the list, so the second half is listed first.
      return Sequences.toScala(
          List.of(
              new Attempt(blocks.subList(half, blocks.size())),
              new Attempt(blocks.subList(0, half))));
    }

    @Override
    public void close() {
      blocks.forEach(DeviceBlock::close);
    }
  }

  BatchIterator(
      Iterator<Product2<Object, Object>> blocks,
      BatchAssembler assembler,
      long budgetBytes,
      TaskContext task) {
    this.blocks = blocks;
    this.assembler = assembler;
    this.targetBytes = Math.min(budgetBytes, assembler.batchBytes());
    this.task = task;
  }

  @Override
  public boolean hasNext() {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    if (!fetched.isEmpty() || (assembled != null && assembled.hasNext())) {
      return true;
    }
    long start = System.nanoTime();
    try {
      return blocks.hasNext();
    } finally {
      assembler.fetchTime().add(System.nanoTime() - start);
    }
  }

  @Override
  public Product2<Object, Object> next() {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    if (assembled == null || !assembled.hasNext()) {
      fetch();
      Attempt all = new Attempt(List.copyOf(fetched));
      fetched.clear();
      fetchedBytes = 0;
      assembled =
          RmmRapidsRetryIterator$.MODULE$.withRetry(
              all, Attempt::halve, attempt -> assembler.assemble(attempt.blocks));
    }
    GpuSemaphore$.MODULE$.acquireIfNecessary(task);
    try {
      return new Tuple2<>(0, assembled.next());
    } catch (RuntimeException | Error e) {
      failure = e;
      throw e;
    }
  }

  private void fetch() {
    long start = System.nanoTime();
    try {
      while (fetched.isEmpty() || (fetchedBytes < targetBytes && blocks.hasNext())) {
        DeviceBlock block = (DeviceBlock) blocks.next()._2();
        fetched.add(block);
        fetchedBytes += block.length();
        assembler.bytesRead().add(block.length());
      }
    } finally {
      assembler.fetchTime().add(System.nanoTime() - start);
    }
  }
}
