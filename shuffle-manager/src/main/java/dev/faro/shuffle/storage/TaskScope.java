package dev.faro.shuffle.storage;

import dev.faro.memory.MemoryException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** Tracks the device buffers of one task, and frees those that are left when it ends. */
public final class TaskScope {
  private static final Map<TaskContext, TaskScope> OPEN = new ConcurrentHashMap<>();

  private final Set<DeviceBuffer> buffers = new HashSet<>();
  private final AtomicLong unpooledBytes = new AtomicLong();

  /** Freed buffers are dropped from the set when it has grown to this size. */
  private int pruneAt = 64;

  private TaskScope() {}

  /** Returns the same buffer. Outside a task, this does nothing. */
  public static DeviceBuffer freeAtEnd(DeviceBuffer buffer, @Nullable TaskContext task) {
    if (task != null) {
      of(task).add(buffer);
    }
    return buffer;
  }

  /** Counts what all of a task's readers have fetched ahead into memory outside Faro's pools. */
  public static AtomicLong unpooledBytes(TaskContext task) {
    return of(task).unpooledBytes;
  }

  private static TaskScope of(TaskContext task) {
    boolean first = !OPEN.containsKey(task);
    TaskScope scope = OPEN.computeIfAbsent(task, same -> new TaskScope());
    if (first) {
      task.addTaskCompletionListener((TaskCompletionListener) ended -> end(task));
    }
    return scope;
  }

  private synchronized void add(DeviceBuffer buffer) {
    if (buffers.add(buffer) && buffers.size() >= pruneAt) {
      buffers.removeIf(DeviceBuffer::isFreed);
      pruneAt = 2 * buffers.size() + 64;
    }
  }

  private static void end(TaskContext task) {
    TaskScope scope = OPEN.remove(task);
    if (scope != null) {
      scope.freeAll();
    }
  }

  private synchronized void freeAll() {
    buffers.removeIf(DeviceBuffer::isFreed);
    try {
      if (!buffers.isEmpty()) {
        // A task that failed may have left kernels running on this memory.
        DeviceHeap.current().gpu.awaitAll();
      }
    } catch (MemoryException contextIsGone) {
      // No kernel runs in a CUDA context that has failed, so the memory can be freed.
    } finally {
      buffers.forEach(DeviceBuffer::free);
    }
  }
}
