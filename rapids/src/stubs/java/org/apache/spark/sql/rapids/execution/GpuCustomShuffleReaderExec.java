package org.apache.spark.sql.rapids.execution;

import org.apache.spark.sql.execution.SparkPlan;

@SuppressWarnings("serial")
public abstract class GpuCustomShuffleReaderExec extends SparkPlan {
  public native SparkPlan child();
}
