package dev.faro.shuffle.device;

import dev.faro.memory.MemoryException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;

/** Faro's memory that one task was given, which comes back when the task ends, however it ends. */
final class TaskScope {
  private static final Map<TaskContext, TaskScope> OPEN = new ConcurrentHashMap<>();

  private final Set<DeviceBuffer> given = new HashSet<>();
  private final AtomicLong unpooledBytes = new AtomicLong();
  private int sweepAt = 64;

  private TaskScope() {}

  /** Outside a task, closing the block is up to its holder alone. */
  static DeviceBlock own(DeviceBlock block) {
    return own(block, TaskContext.get());
  }

  static DeviceBlock own(DeviceBlock block, @Nullable TaskContext task) {
    return block.backing.isFaros ? closeAtEnd(block, task) : block;
  }

  /** The same for any block, whoever owns its memory. */
  static DeviceBlock closeAtEnd(DeviceBlock block) {
    return closeAtEnd(block, TaskContext.get());
  }

  private static DeviceBlock closeAtEnd(DeviceBlock block, @Nullable TaskContext task) {
    if (task != null) {
      of(task).add(block.backing);
    }
    return block;
  }

  /** Counts what all of a task's readers have fetched ahead into memory outside Faro's pools. */
  static AtomicLong unpooledBytes(TaskContext task) {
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

  private synchronized void add(DeviceBuffer backing) {
    if (given.add(backing) && given.size() >= sweepAt) {
      given.removeIf(DeviceBuffer::isFreed);
      sweepAt = 2 * given.size() + 64;
    }
  }

  private static void end(TaskContext task) {
    TaskScope scope = OPEN.remove(task);
    if (scope != null) {
      scope.freeAll();
    }
  }

  private synchronized void freeAll() {
    given.removeIf(DeviceBuffer::isFreed);
    try {
      if (!given.isEmpty()) {
        // A task that failed may have left kernels running on it.
        DeviceHeap.current().gpu.awaitAll();
      }
    } catch (MemoryException contextIsGone) {
      // Its kernels have ended with it.
    } finally {
      given.forEach(DeviceBuffer::free);
    }
  }
}
