package com.nvidia.spark.rapids.jni;

@SuppressWarnings("serial")
public class GpuSplitAndRetryOOM extends RuntimeException {
  public GpuSplitAndRetryOOM(String message) {}
}
