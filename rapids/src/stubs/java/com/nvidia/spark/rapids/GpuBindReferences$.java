package com.nvidia.spark.rapids;

public abstract class GpuBindReferences$ {
  public static GpuBindReferences$ MODULE$;
}
