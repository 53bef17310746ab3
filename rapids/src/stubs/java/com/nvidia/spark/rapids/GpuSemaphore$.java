package com.nvidia.spark.rapids;

import org.apache.spark.TaskContext;

public abstract class GpuSemaphore$ {
  public static GpuSemaphore$ MODULE$;

  public native void acquireIfNecessary(TaskContext task);

  public native void releaseIfNecessary(TaskContext task);
}
