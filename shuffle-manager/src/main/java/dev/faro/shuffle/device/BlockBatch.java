package dev.faro.shuffle.device;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.FetchScheduler;
import dev.faro.shuffle.client.FetchScheduler.ByteRead;
import dev.faro.shuffle.client.MapOrigins;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.storage.DeviceBuffer;
import dev.faro.shuffle.storage.DeviceHeap;
import dev.faro.shuffle.storage.ReadLease;
import dev.faro.shuffle.storage.StoredShuffle;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Device blocks of one executor that are fetched together. In Faro's memory they share one buffer,
 * so that blocks which are neighbours in the store take one get. Not thread-safe.
 */
final class BlockBatch implements AutoCloseable {
  private final ReceiveMemory memory;
  private final Deque<Entry> entries = new ArrayDeque<>();
  private @Nullable FetchScheduler scheduler;
  private long unpooledBytes;

  record Entry(BlockDescriptor descriptor, DeviceBlock block) {}

  private BlockBatch(ReceiveMemory memory) {
    this.memory = memory;
  }

  /**
   * Allocates the blocks, and starts to fetch their bytes. A failure leaves nothing allocated.
   *
   * @param local this executor's output, if that is where the blocks are
   */
  static BlockBatch start(
      List<BlockDescriptor> blocks,
      MapOrigins origins,
      @Nullable StoredShuffle local,
      ReceiveMemory memory)
      throws IOException {
    BlockBatch batch = new BlockBatch(memory);
    try {
      List<ByteRead> reads = batch.allocate(blocks, local);
      if (!reads.isEmpty()) {
        batch.scheduler = FetchScheduler.ofBytes(origins, reads, DeviceHeap.current().gpu);
        batch.scheduler.readAhead();
      }
      return batch;
    } catch (Throwable e) {
      batch.close();
      throw e;
    }
  }

  /** Finds memory for each block, and returns what has to be fetched into it. */
  private List<ByteRead> allocate(List<BlockDescriptor> blocks, @Nullable StoredShuffle local)
      throws IOException {
    List<ByteRead> reads = new ArrayList<>();
    try (DeviceBlock shared = memory.isFaros() && local == null ? sharedBuffer(blocks) : null) {
      long offset = 0;
      for (BlockDescriptor descriptor : blocks) {
        ByteRange range = descriptor.range();
        DeviceBlock block = range.length() == 0 ? DeviceBlock.wrap(0, 0) : inPlace(range, local);
        if (block == null) {
          block =
              shared == null
                  ? memory.allocate(range.length())
                  : shared.slice(offset, range.length());
          offset += padded(range.length());
          Target target =
              new Target(MemoryKind.DEVICE, block.address(), range.length(), block.buffer.slab());
          add(reads, new ByteRead(range, target), shared != null);
        }
        entries.add(new Entry(descriptor, block.withMetadata(descriptor.metadata())));
      }
    }
    for (ByteRead read : reads) {
      unpooledBytes += read.target().slab() == null ? read.target().length() : 0;
    }
    return reads;
  }

  /** Returns null if all the blocks are empty. */
  private @Nullable DeviceBlock sharedBuffer(List<BlockDescriptor> blocks) throws IOException {
    long bytes = blocks.stream().mapToLong(block -> padded(block.range().length())).sum();
    return bytes == 0 ? null : memory.allocate(bytes);
  }

  /** Returns a local block under a lease, if it is on the GPU, contiguous and aligned. */
  private @Nullable DeviceBlock inPlace(ByteRange range, @Nullable StoredShuffle local) {
    if (local == null || !memory.isFaros()) {
      return null;
    }
    ReadLease lease = new ReadLease(range.length(), 1, buffer -> true);
    if (local.lease(range, false, lease) == Cursor.END) {
      ReadLease.Slice slice = lease.slices().get(0);
      boolean onGpu = slice.address() != 0 && slice.hostAddress() == 0;
      if (onGpu && slice.address() % memory.alignmentBytes() == 0) {
        Counter.READ_LOCAL.addForShuffle(local.id, range.length());
        return DeviceBlock.of(DeviceBuffer.ofFaro(slice.address(), lease, null), range.length());
      }
    }
    lease.close();
    return null;
  }

  private long padded(long bytes) {
    return (bytes + memory.alignmentBytes() - 1) & -memory.alignmentBytes();
  }

  /** Merges a read into the previous one if their spacing is equal in the store and the buffer. */
  private static void add(List<ByteRead> reads, ByteRead next, boolean shared) {
    ByteRead last = shared && !reads.isEmpty() ? reads.get(reads.size() - 1) : null;
    long distance = last == null ? 0 : next.target().address() - last.target().address();
    if (last == null
        || last.range().mapId() != next.range().mapId()
        || last.range().position() + distance != next.range().position()) {
      reads.add(next);
      return;
    }
    long length = distance + next.range().length();
    Target target =
        new Target(MemoryKind.DEVICE, last.target().address(), length, last.target().slab());
    reads.set(reads.size() - 1, new ByteRead(last.range().part(0, length), target));
  }

  /** Returns how many bytes arrive outside Faro's pools, such as in the task's own memory. */
  long unpooledBytes() {
    return unpooledBytes;
  }

  boolean isEmpty() {
    return entries.isEmpty();
  }

  /** Returns the next block once its bytes have arrived. The caller must close it. */
  Entry take() {
    if (scheduler != null) {
      scheduler.awaitAll();
      scheduler = null;
    }
    return entries.remove();
  }

  @Override
  public void close() {
    List<Entry> untaken = List.copyOf(entries);
    entries.clear();
    Runnable free = () -> untaken.forEach(entry -> entry.block.close());
    if (scheduler == null) {
      free.run();
    } else {
      scheduler.closeThen(free);
    }
  }
}
