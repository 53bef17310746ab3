package dev.faro.shuffle.device;

import dev.faro.shuffle.client.FetchScheduler;
import dev.faro.shuffle.client.MapOrigins;
import dev.faro.shuffle.client.ReadTask;
import dev.faro.shuffle.compat.SparkShims;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.records.PayloadStream;
import dev.faro.shuffle.records.RecordIterator;
import dev.faro.shuffle.storage.BlockStore;
import dev.faro.shuffle.storage.StoredShuffle;
import dev.faro.shuffle.storage.TaskScope;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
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
  private final DataInputStream descriptors;
  private final MapOrigins origins;
  private final BlockStore store;
  private final ReceiveMemory memory;
  private final ReadTask task;
  private final AtomicLong unpooledBytes;
  private final Deque<BlockBatch> batches = new ArrayDeque<>();

  /** The blocks of the next batch. They stay here until it has started. */
  private final List<BlockDescriptor> unstarted = new ArrayList<>();

  /** A descriptor that has been read but not yet added to a batch. */
  private @Nullable BlockDescriptor next;

  private @Nullable Throwable failure;
  private boolean discarded;

  DeviceRecords(FetchScheduler frames, ReceiveMemory memory, BlockStore store) {
    super(new PayloadStream(frames, false), frames.task());
    this.descriptors = new DataInputStream(stream);
    this.origins = frames.origins();
    this.store = store;
    this.memory = memory;
    this.task = frames.task();
    this.unpooledBytes = TaskScope.unpooledBytes(task.context);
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
      boolean withinBudget = unpooledBytes.get() < task.budgetBytes();
      if (!withinBudget && !batches.isEmpty()) {
        break;
      }
      List<BlockDescriptor> blocks = withinBudget ? unstarted : unstarted.subList(0, 1);
      StoredShuffle local =
          origins.isLocal(blocks.get(0).range().mapId()) ? store.read(task.shuffleId) : null;
      BlockBatch batch = BlockBatch.start(blocks, origins, local, memory);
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
          unstarted.size() < FetchRequest.MAX_RANGES && (block = peek()) != null;
          next = null) {
        bytes += block.range().length() + block.metadata().length;
        if (!unstarted.isEmpty()
            && (bytes > task.budgetBytes() / 2
                || !origins.haveSameExecutor(
                    block.range().mapId(), unstarted.get(0).range().mapId()))) {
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
      next = BlockDescriptor.read(descriptors);
    }
    return next;
  }

  @Override
  protected synchronized Product2<Object, Object> readRecord() throws IOException {
    try {
      BlockBatch.Entry entry = batches.element().take();
      DeviceBlock block = entry.block().freeAtEndOf(task.context);
      ByteRange range = entry.descriptor().range();
      if (origins.isLocal(range.mapId())) {
        task.metrics.incLocalBytesRead(range.length());
      } else {
        task.metrics.incRemoteBytesRead(range.length());
      }
      return new Tuple2<>(entry.descriptor().key(), memory.handOver(block));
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
