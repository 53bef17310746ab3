package com.nvidia.spark.rapids.shims;

import com.nvidia.spark.rapids.GpuColumnVector;
import com.nvidia.spark.rapids.GpuPartitioning;
import com.nvidia.spark.rapids.HashMode;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Tuple2;

@SuppressWarnings("serial")
public class GpuHashPartitioning implements GpuPartitioning, Serializable {
  /** Only the build for Scala 2.12 has this one. */
  public GpuHashPartitioning(
      scala.collection.Seq<Expression> keys, int partitions, HashMode mode) {}

  /** Only the build for Scala 2.13 has this one. */
  public GpuHashPartitioning(
      scala.collection.immutable.Seq<Expression> keys, int partitions, HashMode mode) {}

  public native Tuple2<int[], GpuColumnVector[]> partitionInternalAndClose(ColumnarBatch batch);

  public native Object columnarEvalAny(ColumnarBatch batch);
}
