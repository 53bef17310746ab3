package dev.faro.rapids;

import com.nvidia.spark.rapids.GpuColumnVector;
import com.nvidia.spark.rapids.GpuPartitioning;
import com.nvidia.spark.rapids.GpuRangePartitioner;
import com.nvidia.spark.rapids.GpuRoundRobinPartitioning;
import com.nvidia.spark.rapids.GpuSinglePartitioning$;
import com.nvidia.spark.rapids.GpuSorter;
import com.nvidia.spark.rapids.Murmur3Mode$;
import com.nvidia.spark.rapids.shims.GpuHashPartitioning;
import com.nvidia.spark.rapids.shims.GpuRangePartitioning;
import java.io.Serializable;
import org.apache.spark.rapids.shims.GpuShuffleExchangeExec;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Tuple2;
import scala.collection.immutable.List$;

/**
 * RAPIDS' four partitionings, each changed to hand its partitioned batch to {@link BatchSplitter}.
 */
final class Partitionings {
  private Partitionings() {}

  static boolean isSupported(GpuPartitioning partitioning) {
    return partitioning instanceof GpuHashPartitioning
        || partitioning instanceof GpuRangePartitioning
        || partitioning instanceof GpuRoundRobinPartitioning
        || partitioning instanceof GpuSinglePartitioning$;
  }

  /** For range partitioning, this runs the job that samples the input. */
  static GpuPartitioning toDeviceBlocks(GpuShuffleExchangeExec exchange) {
    GpuPartitioning original = exchange.gpuOutputPartitioning();
    int partitions = exchange.outputPartitioning().numPartitions();
    if (original instanceof GpuRoundRobinPartitioning) {
      return new RoundRobin(partitions);
    }
    if (original instanceof GpuHashPartitioning hash) {
      GpuHashPartitioning bound = SeqCalls.bind(hash, exchange.child(), exchange.allMetrics());
      return Delegating.to(batch -> bound.partitionInternalAndClose(batch), partitions);
    }
    if (original instanceof GpuRangePartitioning range) {
      GpuSorter sorter = SeqCalls.newSorter(range, exchange.child(), exchange.allMetrics());
      InternalRow[] bounds =
          GpuRangePartitioner.createRangeBounds(
              partitions,
              sorter,
              exchange.inputBatchRDD(),
              SQLConf.get().rangeExchangeSampleSizePerPartition());
      if (bounds.length > 0) {
        GpuRangePartitioner byRange = new GpuRangePartitioner(bounds, sorter);
        return Delegating.to(batch -> byRange.computeBoundsAndCloseWithRetry(batch), partitions);
      }
    }
    // All rows go to the first partition, in their order.
    return Delegating.to(
        batch -> new Tuple2<>(new int[] {0}, GpuColumnVector.extractColumns(batch)), partitions);
  }

  private interface Partitioner extends Serializable {
    /** Returns each partition's first row, and the columns in order of partition. */
    Tuple2<int[], GpuColumnVector[]> partitionAndClose(ColumnarBatch batch);
  }

  /**
   * RAPIDS accepts only its own partitioning classes, and replaces or cannot extend two of them. A
   * hash partitioning without keys passes through it unchanged, so one stands in for the others.
   */
  private static final class Delegating extends GpuHashPartitioning {
    private static final long serialVersionUID = 1;

    private final Partitioner partitioner;

    static Delegating to(Partitioner partitioner, int partitions) {
      scala.collection.immutable.List<Expression> noKeys = List$.MODULE$.empty();
      return SeqCalls.SEQ_IS_IMMUTABLE
          ? new Delegating(noKeys, partitioner, partitions)
          : new Delegating((scala.collection.Seq<Expression>) noKeys, partitioner, partitions);
    }

    /** For Scala 2.12. */
    private Delegating(
        scala.collection.Seq<Expression> keys, Partitioner partitioner, int partitions) {
      super(keys, partitions, Murmur3Mode$.MODULE$);
      this.partitioner = partitioner;
    }

    /** For Scala 2.13. */
    private Delegating(
        scala.collection.immutable.Seq<Expression> keys, Partitioner partitioner, int partitions) {
      super(keys, partitions, Murmur3Mode$.MODULE$);
      this.partitioner = partitioner;
    }

    @Override
    public Object columnarEvalAny(ColumnarBatch batch) {
      int rows = batch.numRows();
      Tuple2<int[], GpuColumnVector[]> partitioned = partitioner.partitionAndClose(batch);
      return BatchSplitter.splitAndClose(rows, partitioned._1(), partitioned._2());
    }
  }

  /** Extends RAPIDS' class, because RAPIDS checks for it to sort each batch first. */
  private static final class RoundRobin extends GpuRoundRobinPartitioning {
    private static final long serialVersionUID = 1;

    RoundRobin(int partitions) {
      super(partitions);
    }

    @Override
    public Tuple2<ColumnarBatch, Object>[] sliceInternalGpuOrCpuAndClose(
        int rows, int[] firstRows, GpuColumnVector[] columns) {
      return BatchSplitter.splitAndClose(rows, firstRows, columns);
    }
  }
}
