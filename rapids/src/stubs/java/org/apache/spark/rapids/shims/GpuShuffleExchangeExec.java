package org.apache.spark.rapids.shims;

import com.nvidia.spark.rapids.GpuMetric;
import com.nvidia.spark.rapids.GpuPartitioning;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleOrigin;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.collection.immutable.Map;

/** The real class is a SparkPlan, but javac refuses to extend it because of its bridge methods. */
public class GpuShuffleExchangeExec {
  public GpuShuffleExchangeExec(
      GpuPartitioning partitioning,
      SparkPlan child,
      ShuffleOrigin origin,
      Option<Object> advisoryPartitionSize,
      Partitioning cpuPartitioning) {}

  public native GpuPartitioning gpuOutputPartitioning();

  public native SparkPlan child();

  public native ShuffleOrigin shuffleOrigin();

  public native Option<Object> advisoryPartitionSize();

  public native Partitioning outputPartitioning();

  public native Map<String, GpuMetric> allMetrics();

  public native RDD<ColumnarBatch> inputBatchRDD();

  public native GpuPartitioning gpuOutputPartitioningForShuffle(int inputPartitions);

  public native ShuffleDependency<Object, ColumnarBatch, ColumnarBatch> shuffleDependencyColumnar();

  public native String nodeName();

  @Override
  public native boolean equals(Object other);

  @Override
  public native int hashCode();

  public native boolean canEqual(Object other);
}
