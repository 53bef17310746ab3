package dev.faro.shuffle.device;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Gpus;
import dev.faro.memory.MemoryException;
import java.nio.file.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;

/** The GPU that Spark gave the current task, or else the first. Internal. */
public final class AssignedGpu {
  private AssignedGpu() {}

  /** {@code scratch} are directories for native libraries, best first. */
  public static CudaDriver open(Path... scratch) throws MemoryException {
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
