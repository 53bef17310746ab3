package com.nvidia.spark.rapids;

import java.io.Serializable;

@SuppressWarnings("serial")
public abstract class GpuMetric implements Serializable {
  public abstract void add(long amount);
}
