package com.nvidia.spark.rapids;

import java.io.Serializable;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Tuple2;

@SuppressWarnings("serial")
public class GpuRangePartitioner implements Serializable {
  public GpuRangePartitioner(InternalRow[] bounds, GpuSorter sorter) {}

  public static native InternalRow[] createRangeBounds(
      int partitions, GpuSorter sorter, RDD<ColumnarBatch> input, int samplesPerPartition);

  public native Tuple2<int[], GpuColumnVector[]> computeBoundsAndCloseWithRetry(
      ColumnarBatch batch);
}
