package dev.faro.rapids;

import com.nvidia.spark.rapids.GpuMetric;
import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.device.DeviceBlockSerializer;
import dev.faro.shuffle.records.AssembledBlocks;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.reflect.ClassTag$;

/** A shuffle whose maps write Kudo device blocks, and whose readers get batches on the GPU. */
final class KudoDependency extends ShuffleDependency<Object, Object, ColumnarBatch>
    implements AssembledBlocks {
  private static final long serialVersionUID = 1;

  private final BatchAssembler assembler;

  private KudoDependency(
      RDD<Product2<Object, Object>> blocks,
      ShuffleDependency<?, ?, ?> original,
      BatchAssembler assembler) {
    super(
        blocks,
        original.partitioner(),
        new DeviceBlockSerializer(),
        Option.empty(),
        Option.empty(),
        /* mapSideCombine= */ false,
        original.shuffleWriterProcessor(),
        ClassTag$.MODULE$.apply(int.class),
        ClassTag$.MODULE$.AnyRef(),
        ClassTag$.MODULE$.apply(ColumnarBatch.class));
    this.assembler = assembler;
  }

  /**
   * @param original RAPIDS' dependency, whose batches each carry a {@link BlockColumn}
   * @param dataSize the metric by which AQE decides whether to broadcast a side of a join
   */
  @SuppressWarnings("unchecked") // RAPIDS names the type of the values, but never looks at one.
  static ShuffleDependency<Object, ColumnarBatch, ColumnarBatch> of(
      ShuffleDependency<Object, ColumnarBatch, ColumnarBatch> original,
      GpuMetric dataSize,
      BatchAssembler assembler) {
    RDD<Product2<Object, Object>> blocks =
        original
            .rdd()
            .toJavaRDD()
            .<Product2<Object, Object>>map(
                pair -> {
                  DeviceBlock block = BlockColumn.unwrap(pair._2());
                  dataSize.add(block.length());
                  return new Tuple2<>(pair._1(), block);
                })
            .rdd();
    ShuffleDependency<Object, ?, ColumnarBatch> dependency =
        new KudoDependency(blocks, original, assembler);
    return (ShuffleDependency<Object, ColumnarBatch, ColumnarBatch>) dependency;
  }

  /** Matches Kudo's padding, so blocks that are adjacent in the store arrive with one get. */
  @Override
  public int alignmentBytes() {
    return 4;
  }

  @Override
  public Iterator<Product2<Object, Object>> assemble(
      Iterator<Product2<Object, Object>> blocks, long budgetBytes, TaskContext task) {
    return new BatchIterator(blocks, assembler, budgetBytes, task);
  }
}
