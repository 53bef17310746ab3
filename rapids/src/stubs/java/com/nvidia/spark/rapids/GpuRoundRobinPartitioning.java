package com.nvidia.spark.rapids;

import java.io.Serializable;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Tuple2;

@SuppressWarnings("serial")
public class GpuRoundRobinPartitioning implements GpuPartitioning, Serializable {
  public GpuRoundRobinPartitioning(int partitions) {}

  public native Tuple2<ColumnarBatch, Object>[] sliceInternalGpuOrCpuAndClose(
      int rows, int[] firstRows, GpuColumnVector[] columns);
}
