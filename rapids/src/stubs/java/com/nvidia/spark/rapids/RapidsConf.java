package com.nvidia.spark.rapids;

import org.apache.spark.sql.internal.SQLConf;

public class RapidsConf {
  public RapidsConf(SQLConf conf) {}

  public native long gpuTargetBatchSizeBytes();

  public native boolean isNonAqeBroadcastReuseFixupEnabled();
}
