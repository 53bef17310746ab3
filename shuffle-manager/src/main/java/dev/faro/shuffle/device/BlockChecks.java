package dev.faro.shuffle.device;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryException;
import org.jspecify.annotations.Nullable;

/** Checks what a task hands over, and what its allocator returns. */
final class BlockChecks {
  private BlockChecks() {}

  static int key(@Nullable Object key) {
    if (key instanceof Integer partition) {
      return partition;
    }
    throw new IllegalArgumentException(
        "The key of a device block must be an Integer, not " + kindOf(key));
  }

  static DeviceBlock value(@Nullable Object value) {
    if (value instanceof DeviceBlock block) {
      return block;
    }
    if (value != null && OtherCopy.isBlock(value)) {
      return OtherCopy.of(value.getClass()).toOurs(value);
    }
    throw new IllegalArgumentException(
        "DeviceBlockSerializer takes only DeviceBlock values, not " + kindOf(value));
  }

  static DeviceBlock allocate(DeviceAllocator allocator, long length, CudaDriver gpu)
      throws MemoryException {
    DeviceBlock block =
        requireNonNull(allocator.allocate(length), "A DeviceAllocator returned null");
    try {
      if (block.length() != length) {
        throw new IllegalArgumentException(
            "A DeviceAllocator was asked for %d bytes, and returned %d"
                .formatted(length, block.length()));
      }
      block.checkAddress(gpu);
      return block;
    } catch (MemoryException | RuntimeException e) {
      block.close();
      throw e;
    }
  }

  private static String kindOf(@Nullable Object object) {
    return object == null ? "null" : object.getClass().getName();
  }
}
