package com.nvidia.spark.rapids;

public abstract class CoalesceGoal {}
