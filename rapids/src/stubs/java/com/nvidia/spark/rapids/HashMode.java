package com.nvidia.spark.rapids;

public interface HashMode {}
