package org.apache.spark.sql.rapids.execution;

import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;

/** The real class is an Exchange, which javac refuses to extend because of its bridge methods. */
public abstract class GpuBroadcastExchangeExec {
  public native BroadcastExchangeExec cpuCanonical();

  public native void markGpuPlanningComplete();
}
