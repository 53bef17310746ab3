package dev.faro.shuffle.device;

import dev.faro.shuffle.fetch.Bodies;
import dev.faro.shuffle.fetch.ReadTask;
import dev.faro.shuffle.protocol.Request;
import dev.faro.shuffle.read.PayloadStream;
import dev.faro.shuffle.read.Records;
import java.io.DataInputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import scala.Product2;
import scala.Tuple2;

/**
 * A reader's device blocks, in batches whose bytes travel while an earlier one is consumed. The
 * lock keeps the task's completion listener from a batch that is in use.
 */
final class DeviceRecords extends Records {
  private final DataInputStream descriptions;
  private final Bodies bodies;
  private final @Nullable DeviceAllocator allocator;
  private final TaskContext context;
  private final Deque<Batch> batches = new ArrayDeque<>();

  /** Read, and not yet in a batch. */
  private @Nullable Description next;

  private boolean discarded;

  DeviceRecords(Bodies bodies, @Nullable DeviceAllocator allocator, ReadTask task) {
    super(new PayloadStream(bodies.descriptions, false), task);
    this.descriptions = new DataInputStream(stream);
    this.bodies = bodies;
    this.allocator = allocator;
    this.context = task.context;
  }

  @Override
  protected synchronized boolean hasRecord() throws IOException {
    if (discarded) {
      return false;
    }
    if (!batches.isEmpty() && batches.element().isEmpty()) {
      batches.remove();
    }
    while (batches.size() < 2 && peek() != null) {
      Batch batch = new Batch(bodies);
      batches.add(batch);
      batch.start(takeBatch(), allocator);
    }
    return !batches.isEmpty();
  }

  private @Nullable Description peek() throws IOException {
    if (next == null && stream.hasMore()) {
      next = Description.read(descriptions);
    }
    return next;
  }

  /** Takes one block, and then others of its owner's while they fit half the reader's budget. */
  private List<Description> takeBatch() throws IOException {
    List<Description> batch = new ArrayList<>();
    long bytes = 0;
    for (Description block;
        batch.size() < Request.MAX_SLICES && (block = peek()) != null;
        next = null) {
      bytes += block.range().length() + block.metadata().length;
      if (!batch.isEmpty()
          && (bytes > bodies.budgetBytes() / 2
              || !bodies.haveOneOwner(block.range().mapId(), batch.get(0).range().mapId()))) {
        break;
      }
      batch.add(block);
    }
    return batch;
  }

  @Override
  protected synchronized Product2<Object, Object> readRecord() throws IOException {
    Batch.Pair pair = batches.element().take();
    bodies.report(pair.description().range());
    return new Tuple2<>(pair.description().key(), TaskScope.own(pair.block(), context));
  }

  @Override
  protected synchronized void discard() {
    discarded = true;
    batches.forEach(Batch::close);
    batches.clear();
  }
}
