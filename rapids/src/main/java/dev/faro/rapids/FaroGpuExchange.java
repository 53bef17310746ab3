package dev.faro.rapids;

import com.nvidia.spark.rapids.GpuColumnVector;
import com.nvidia.spark.rapids.GpuPartitioning;
import com.nvidia.spark.rapids.RapidsConf;
import dev.faro.shuffle.rapids.ExchangeRoutes;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.rapids.shims.GpuShuffleExchangeExec;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleOrigin;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * RAPIDS' exchange, with its batches shuffled as device blocks. It keeps RAPIDS' map side, with its
 * sorting, retries and metrics, and changes only how a partitioned batch is serialized.
 *
 * <p>Spark copies plan nodes by reflection, so the constructor must take the parent's arguments.
 */
public final class FaroGpuExchange extends GpuShuffleExchangeExec {
  private transient @Nullable ShuffleDependency<Object, ColumnarBatch, ColumnarBatch> dependency;

  public FaroGpuExchange(
      GpuPartitioning partitioning,
      SparkPlan child,
      ShuffleOrigin origin,
      Option<Object> advisoryPartitionSize,
      Partitioning cpuPartitioning) {
    super(partitioning, child, origin, advisoryPartitionSize, cpuPartitioning);
  }

  @Override
  public String nodeName() {
    return "FaroGpuExchange";
  }

  @Override
  public GpuPartitioning gpuOutputPartitioningForShuffle(int inputPartitions) {
    return Partitionings.toDeviceBlocks(this);
  }

  @Override
  public synchronized ShuffleDependency<Object, ColumnarBatch, ColumnarBatch>
      shuffleDependencyColumnar() {
    if (dependency == null) {
      BatchAssembler assembler =
          new BatchAssembler(
              GpuColumnVector.extractTypes(child().schema()),
              new RapidsConf(child().conf()).gpuTargetBatchSizeBytes(),
              allMetrics().apply("dataReadSize"),
              allMetrics().apply("rapidsShuffleReadTime"),
              allMetrics().apply("rapidsShuffleDeserializationTime"));
      // RAPIDS' own dependency never runs. Only its RDD, partitioner and write processor are used.
      dependency =
          KudoDependency.of(
              super.shuffleDependencyColumnar(), allMetrics().apply("dataSize"), assembler);
      ExchangeRoutes.staysOnGpu();
    }
    return dependency;
  }

  /** Differs from RAPIDS' own exchange, so that exchange reuse never swaps the two. */
  @Override
  public boolean canEqual(Object other) {
    return other instanceof FaroGpuExchange;
  }

  @Override
  public boolean equals(Object other) {
    return canEqual(other) && super.equals(other);
  }

  @Override
  public int hashCode() {
    return super.hashCode();
  }
}
