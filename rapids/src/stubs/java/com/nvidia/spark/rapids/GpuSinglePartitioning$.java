package com.nvidia.spark.rapids;

public abstract class GpuSinglePartitioning$ implements GpuPartitioning {}
