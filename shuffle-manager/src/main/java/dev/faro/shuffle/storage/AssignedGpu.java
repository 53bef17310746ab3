package dev.faro.shuffle.storage;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Gpus;
import dev.faro.memory.MemoryException;
import dev.faro.shuffle.compat.ExecutorResources;
import dev.faro.shuffle.metrics.LogOnce;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/**
 * Picks the one GPU that Faro uses: RAPIDS' own, else the current task's, else the executor's, else
 * the first.
 */
public final class AssignedGpu {
  private static final String RESOURCE = "gpu";

  private static volatile @Nullable Integer chosen;

  private AssignedGpu() {}

  /** Selects the GPU of a framework such as RAPIDS, overriding the tasks' assignment. */
  public static void choose(int ordinal) {
    chosen = ordinal;
  }

  /** {@code scratch} lists directories for native libraries, best first. */
  public static CudaDriver open(Path... scratch) throws MemoryException {
    Integer ordinal = chosen;
    if (ordinal != null) {
      return Gpus.open(ordinal, scratch);
    }
    TaskContext task = TaskContext.get();
    ResourceInformation ofTask = task == null ? null : task.resourcesJMap().get(RESOURCE);
    List<String> addresses =
        ofTask == null ? ExecutorResources.addresses(RESOURCE) : List.of(ofTask.addresses());
    String address = addresses.isEmpty() ? "0" : addresses.get(0);
    return address.matches("\\d{1,4}")
        ? Gpus.open(Integer.parseInt(address), scratch)
        : Gpus.openByUuid(address, scratch);
  }

  /** Warns if Spark will give some of this executor's tasks a GPU other than Faro's. */
  public static void warnOfOthers(CudaDriver opened, LogOnce log) {
    List<String> addresses = ExecutorResources.addresses(RESOURCE);
    if (addresses.size() > 1) {
      log.warn(
          "several GPUs",
          ("uses only %s, though this executor has GPUs %s, and every task gets its device blocks"
                  + " on that one; set spark.executor.resource.gpu.amount=1.")
              .formatted(opened.describe(), String.join(", ", addresses)));
    }
  }
}
