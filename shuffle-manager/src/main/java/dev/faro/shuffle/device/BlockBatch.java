package dev.faro.shuffle.device;

import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.Bodies;
import dev.faro.shuffle.client.Bodies.Want;
import dev.faro.shuffle.client.BodyTransfer;
import dev.faro.shuffle.protocol.ByteRange;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Device blocks of one owner's that are fetched together. In Faro's memory they share one buffer,
 * so that blocks which follow each other at the owner take one get. Not thread-safe.
 */
final class BlockBatch implements AutoCloseable {
  private final Bodies bodies;
  private final ReceiveMemory memory;
  private final Deque<Pair> pairs = new ArrayDeque<>();
  private @Nullable BodyTransfer transfer;
  private long unpooledBytes;

  record Pair(BlockDescriptor description, DeviceBlock block) {}

  private BlockBatch(Bodies bodies, ReceiveMemory memory) {
    this.bodies = bodies;
    this.memory = memory;
  }

  /** Finds memory for the blocks, and sends for their bytes. A failure leaves nothing allocated. */
  static BlockBatch start(Bodies bodies, List<BlockDescriptor> blocks, ReceiveMemory memory)
      throws IOException {
    BlockBatch batch = new BlockBatch(bodies, memory);
    try {
      batch.start(blocks);
      return batch;
    } catch (Throwable e) {
      batch.close();
      throw e;
    }
  }

  private void start(List<BlockDescriptor> blocks) throws IOException {
    List<Want> wants = new ArrayList<>();
    try (DeviceBlock shared = memory.isFaros() ? sharedBuffer(blocks) : null) {
      long offset = 0;
      for (BlockDescriptor description : blocks) {
        ByteRange range = description.range();
        DeviceBlock block = withoutFetching(range, memory.isFaros() && shared == null);
        if (block == null) {
          block =
              shared == null
                  ? memory.allocate(range.length())
                  : shared.slice(offset, range.length());
          offset += padded(range.length());
          Target target =
              new Target(MemoryKind.DEVICE, block.address(), range.length(), block.backing.slab);
          add(wants, new Want(range, target), shared != null);
        }
        pairs.add(new Pair(description, block.withMetadata(description.metadata())));
      }
    }
    unpooledBytes =
        wants.stream()
            .filter(want -> want.target().slab() == null)
            .mapToLong(want -> want.target().length())
            .sum();
    if (!wants.isEmpty()) {
      transfer = bodies.fetch(wants, DeviceHeap.current().gpu);
    }
  }

  /** Returns null for this executor's own blocks, and for empty ones. */
  private @Nullable DeviceBlock sharedBuffer(List<BlockDescriptor> blocks) throws IOException {
    if (bodies.isLocal(blocks.get(0).range().mapId())) {
      return null;
    }
    long bytes = blocks.stream().mapToLong(block -> padded(block.range().length())).sum();
    return bytes == 0 ? null : memory.allocate(bytes);
  }

  private @Nullable DeviceBlock withoutFetching(ByteRange range, boolean mayStayInPlace) {
    if (range.length() == 0) {
      return DeviceBlock.wrap(0, 0);
    }
    Bodies.InPlace own = mayStayInPlace ? bodies.inPlace(range, memory.alignmentBytes()) : null;
    return own == null
        ? null
        : new DeviceBlock(DeviceBuffer.ofFaro(own.lease(), null), own.address(), range.length());
  }

  private long padded(long bytes) {
    return (bytes + memory.alignmentBytes() - 1) & -memory.alignmentBytes();
  }

  /** Joins it to the last if they lie as far apart at the owner as they do in the shared buffer. */
  private static void add(List<Want> wants, Want next, boolean shared) {
    Want last = shared && !wants.isEmpty() ? wants.get(wants.size() - 1) : null;
    long distance = last == null ? 0 : next.target().address() - last.target().address();
    if (last == null
        || last.range().mapId() != next.range().mapId()
        || last.range().position() + distance != next.range().position()) {
      wants.add(next);
      return;
    }
    long length = distance + next.range().length();
    Target target =
        new Target(MemoryKind.DEVICE, last.target().address(), length, last.target().slab());
    wants.set(wants.size() - 1, new Want(last.range().part(0, length), target));
  }

  /** How much of it arrives in the task's own memory, or in memory beyond Faro's pools. */
  long unpooledBytes() {
    return unpooledBytes;
  }

  boolean isEmpty() {
    return pairs.isEmpty();
  }

  /** Returns the next block, with its bytes in it, for the caller to close. */
  Pair take() throws MemoryException {
    if (transfer != null) {
      transfer.await();
      transfer = null;
    }
    return pairs.remove();
  }

  @Override
  public void close() {
    List<Pair> untaken = List.copyOf(pairs);
    pairs.clear();
    Runnable free = () -> untaken.forEach(pair -> pair.block.close());
    if (transfer == null) {
      free.run();
    } else {
      transfer.whenQuiet(free);
    }
  }
}
