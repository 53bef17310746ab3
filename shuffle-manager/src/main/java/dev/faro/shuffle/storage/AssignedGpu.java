package dev.faro.shuffle.storage;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Gpus;
import dev.faro.memory.MemoryException;
import java.nio.file.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/** The GPU that RAPIDS uses, or that Spark gave the current task, or else the first. Internal. */
public final class AssignedGpu {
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
    ResourceInformation assigned = task == null ? null : task.resourcesJMap().get("gpu");
    String address =
        assigned == null || assigned.addresses().length == 0 ? "0" : assigned.addresses()[0];
    if (!address.matches("\\d{1,4}")) {
      throw new MemoryException("Spark names it " + address + ", which is not an ordinal");
    }
    return Gpus.open(Integer.parseInt(address), scratch);
  }
}
