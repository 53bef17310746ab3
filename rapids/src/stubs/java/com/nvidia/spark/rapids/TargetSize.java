package com.nvidia.spark.rapids;

public class TargetSize extends CoalesceGoal {
  public TargetSize(long bytes) {}
}
