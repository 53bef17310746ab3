package com.nvidia.spark.rapids.shims;

import com.nvidia.spark.rapids.GpuPartitioning;

public abstract class GpuRangePartitioning implements GpuPartitioning {}
