package dev.faro.shuffle.device;

import dev.faro.shuffle.client.Bodies;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.records.PayloadStream;
import dev.faro.shuffle.records.RecordIterator;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;

/**
 * A reader's device blocks, in batches whose bytes travel while an earlier one is consumed. The
 * lock keeps the task's completion listener from a batch that is in use.
 *
 * <p>Faro's pools have caps. In any other memory, a task's readers share one reader's budget, and
 * past it each fetches only the block that it is asked for.
 *
 * <p>A caller may retry after a failed allocation, and then gets every block. Any other failure is
 * thrown again by every later call.
 */
final class DeviceRecords extends RecordIterator {
  private final DataInputStream descriptions;
  private final Bodies bodies;
  private final ReceiveMemory memory;
  private final TaskContext context;
  private final AtomicLong unpooledBytes;
  private final Deque<BlockBatch> batches = new ArrayDeque<>();

  /** The blocks of the next batch. They stay here until it has started. */
  private final List<BlockDescriptor> unstarted = new ArrayList<>();

  /** Read, and not yet in a batch. */
  private @Nullable BlockDescriptor next;

  private @Nullable Throwable failure;
  private boolean discarded;

  DeviceRecords(Bodies bodies, ReceiveMemory memory, ReadTask task) {
    super(new PayloadStream(bodies.descriptions, false), task);
    this.descriptions = new DataInputStream(stream);
    this.bodies = bodies;
    this.memory = memory;
    this.context = task.context;
    this.unpooledBytes = TaskScope.unpooledBytes(context);
  }

  @Override
  protected synchronized boolean hasRecord() throws IOException {
    if (failure != null) {
      throw SparkShims.rethrow(failure);
    }
    if (discarded) {
      return false;
    }
    if (!batches.isEmpty() && batches.element().isEmpty()) {
      unpooledBytes.addAndGet(-batches.remove().unpooledBytes());
    }
    while (batches.size() < 2 && (!unstarted.isEmpty() || chooseBatch())) {
      boolean withinBudget = unpooledBytes.get() < bodies.budgetBytes();
      if (!withinBudget && !batches.isEmpty()) {
        break;
      }
      List<BlockDescriptor> blocks = withinBudget ? unstarted : unstarted.subList(0, 1);
      BlockBatch batch = BlockBatch.start(bodies, blocks, memory);
      batches.add(batch);
      unpooledBytes.addAndGet(batch.unpooledBytes());
      blocks.clear();
    }
    return !batches.isEmpty();
  }

  /**
   * Chooses one block, and then others of the same executor while they fit half the reader's
   * budget. Returns false if no block is left.
   */
  private boolean chooseBatch() throws IOException {
    try {
      long bytes = 0;
      for (BlockDescriptor block;
          unstarted.size() < FetchRequest.MAX_SLICES && (block = peek()) != null;
          next = null) {
        bytes += block.range().length() + block.metadata().length;
        if (!unstarted.isEmpty()
            && (bytes > bodies.budgetBytes() / 2
                || !bodies.haveOneOwner(block.range().mapId(), unstarted.get(0).range().mapId()))) {
          break;
        }
        unstarted.add(block);
      }
      return !unstarted.isEmpty();
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  private @Nullable BlockDescriptor peek() throws IOException {
    if (next == null && stream.hasMore()) {
      next = BlockDescriptor.read(descriptions);
    }
    return next;
  }

  @Override
  protected synchronized Product2<Object, Object> readRecord() throws IOException {
    try {
      BlockBatch.Pair pair = batches.element().take();
      bodies.report(pair.description().range());
      DeviceBlock block = TaskScope.own(pair.block(), context);
      return new Tuple2<>(pair.description().key(), memory.handOver(block));
    } catch (Throwable e) {
      failure = e;
      throw e;
    }
  }

  @Override
  protected synchronized void discard() {
    discarded = true;
    batches.forEach(BlockBatch::close);
    batches.clear();
  }
}
