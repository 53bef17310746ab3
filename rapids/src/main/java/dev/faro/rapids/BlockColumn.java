package dev.faro.rapids;

import dev.faro.shuffle.device.DeviceBlock;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Carries a device block through RAPIDS' map side, which handles only batches. */
final class BlockColumn extends ConstantColumnVector {
  private final DeviceBlock block;

  private BlockColumn(DeviceBlock block) {
    super(1, DataTypes.ByteType);
    this.block = block;
  }

  /** Closing the batch closes the block. */
  static ColumnarBatch wrap(DeviceBlock block, int rows) {
    return new ColumnarBatch(new ColumnVector[] {new BlockColumn(block)}, rows);
  }

  static DeviceBlock unwrap(ColumnarBatch batch) {
    return ((BlockColumn) batch.column(0)).block;
  }

  @Override
  public void close() {
    block.close();
  }
}
