package com.nvidia.spark.rapids;

import org.apache.spark.sql.execution.SparkPlan;

@SuppressWarnings("serial")
public abstract class GpuShuffleCoalesceExec extends SparkPlan {
  public native SparkPlan child();
}
