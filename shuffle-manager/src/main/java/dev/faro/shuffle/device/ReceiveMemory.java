package dev.faro.shuffle.device;

import dev.faro.memory.Pool;
import dev.faro.shuffle.records.AssembledBlocks;
import dev.faro.shuffle.storage.DeviceHeap;
import java.io.IOException;
import org.apache.spark.ShuffleDependency;
import org.jspecify.annotations.Nullable;

/**
 * Where one reader's device blocks arrive.
 *
 * @param allocator the task's own, or null for Faro's memory
 * @param staysInPools whether stored blocks spill to make room, before memory outside Faro's pools
 *     is taken
 * @param tasksCopy the copy of Faro's classes that the task uses, unless it is this one
 */
record ReceiveMemory(
    @Nullable DeviceAllocator allocator,
    int alignmentBytes,
    boolean staysInPools,
    @Nullable OtherCopy tasksCopy) {

  /** For a dependency whose serializer is a {@link DeviceBlockSerializer}, of any class loader. */
  static ReceiveMemory of(ShuffleDependency<?, ?, ?> dependency) {
    if (dependency instanceof AssembledBlocks assembled) {
      return new ReceiveMemory(null, assembled.alignmentBytes(), /* staysInPools= */ true, null);
    }
    if (dependency.serializer() instanceof DeviceBlockSerializer serializer) {
      return of(serializer.allocator);
    }
    OtherCopy copy = OtherCopy.of(dependency.serializer().getClass());
    DeviceAllocator allocator = copy.allocatorOf(dependency.serializer());
    return new ReceiveMemory(allocator, Pool.ALIGNMENT_BYTES, /* staysInPools= */ false, copy);
  }

  static ReceiveMemory of(@Nullable DeviceAllocator allocator) {
    return new ReceiveMemory(allocator, Pool.ALIGNMENT_BYTES, /* staysInPools= */ false, null);
  }

  boolean isFaros() {
    return allocator == null;
  }

  /** Returns a block of at least one byte, for the caller to close. */
  DeviceBlock allocate(long bytes) throws IOException {
    DeviceHeap heap = DeviceHeap.current();
    return allocator == null
        ? DeviceBlock.of(heap.forInput(bytes, staysInPools), bytes)
        : BlockChecks.allocate(allocator, bytes, heap.gpu);
  }

  /** Takes over the block, and returns it as the class that the task knows. */
  Object handOver(DeviceBlock block) {
    return tasksCopy == null ? block : tasksCopy.toTheirs(block);
  }
}
