package dev.faro.shuffle.rapids;

import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.storage.DeviceBuffer;
import dev.faro.shuffle.storage.DeviceHeap;
import dev.faro.shuffle.storage.TaskScope;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.TaskContext;

/**
 * Internal. The blocks of one buffer, copied into Faro's GPU pools, where a shuffle publishes them
 * as they are. The caller closes them; what is still open when its task ends is closed then.
 *
 * @param isComplete false if some found no room. Those are slices of the original buffer, which a
 *     shuffle copies to the next tier
 */
public record PoolCopy(List<DeviceBlock> blocks, boolean isComplete) {
  /** Adjacent blocks are copied together up to this size, which fits a fragmented pool. */
  private static final long CHUNK_BYTES = 32 << 20;

  /** {@code CU_STREAM_PER_THREAD}, on which Faro copies. */
  private static final long OWN_STREAM = 2;

  /**
   * Returns when the bytes are copied. The buffer stays the caller's to close.
   *
   * @param buffer written by finished work, or by work on this thread's default stream
   * @param offsets where each block starts, and then where the last one ends; no block is empty
   */
  public static PoolCopy of(DeviceBlock buffer, long[] offsets) {
    List<DeviceBlock> blocks = new ArrayList<>();
    List<DeviceBlock> chunks = new ArrayList<>();
    try {
      boolean complete = copy(buffer, offsets, chunks, blocks);
      return new PoolCopy(blocks, complete);
    } catch (IOException e) {
      blocks.forEach(DeviceBlock::close);
      throw new UncheckedIOException("Faro cannot store a batch: " + e.getMessage(), e);
    } catch (RuntimeException | Error e) {
      blocks.forEach(DeviceBlock::close);
      throw e;
    } finally {
      chunks.forEach(DeviceBlock::close);
    }
  }

  private static boolean copy(
      DeviceBlock buffer, long[] offsets, List<DeviceBlock> chunks, List<DeviceBlock> blocks)
      throws IOException {
    DeviceHeap heap = DeviceHeap.current();
    boolean complete = true;
    try {
      for (int first = 0, end; first < offsets.length - 1; first = end) {
        end = first + 1;
        while (end < offsets.length - 1 && offsets[end + 1] - offsets[first] <= CHUNK_BYTES) {
          end++;
        }
        long bytes = offsets[end] - offsets[first];
        DeviceBuffer pooled = heap.tryForOutput(bytes);
        long source = buffer.address() + offsets[first];
        DeviceBuffer memory =
            pooled == null
                ? DeviceBuffer.ofCaller(source, buffer.slice(offsets[first], bytes))
                : pooled;
        TaskScope.freeAtEnd(memory, TaskContext.get());
        DeviceBlock chunk = DeviceBlock.wrap(memory.address(), bytes, memory).writtenOn(OWN_STREAM);
        chunks.add(chunk);
        if (pooled == null) {
          complete = false;
        } else {
          heap.gpu.startCopy(source, pooled.address(), bytes);
        }
        for (int i = first; i < end; i++) {
          blocks.add(chunk.slice(offsets[i] - offsets[first], offsets[i + 1] - offsets[i]));
        }
      }
    } finally {
      // No copy may be running when its source or its target is freed.
      heap.gpu.awaitCopies();
    }
    return complete;
  }
}
