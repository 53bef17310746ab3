package com.nvidia.spark.rapids;

import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;

public class GpuTransitionOverrides {
  public GpuTransitionOverrides(SparkSession session) {}

  public native SparkPlan fixupNonAdaptiveBroadcastReuse(SparkPlan plan);
}
