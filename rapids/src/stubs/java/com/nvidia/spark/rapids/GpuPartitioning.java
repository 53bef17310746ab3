package com.nvidia.spark.rapids;

public interface GpuPartitioning {}
