package com.nvidia.spark.rapids;

import org.apache.spark.sql.execution.SparkPlan;

public class GpuCoalesceBatches {
  public GpuCoalesceBatches(SparkPlan child, CoalesceGoal goal) {}
}
