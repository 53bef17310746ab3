package dev.faro.rapids;

import ai.rapids.cudf.ColumnVector;
import ai.rapids.cudf.DeviceMemoryBuffer;
import ai.rapids.cudf.HostMemoryBuffer;
import ai.rapids.cudf.Table;
import com.nvidia.spark.rapids.GpuColumnVector;
import com.nvidia.spark.rapids.GpuSemaphore$;
import com.nvidia.spark.rapids.jni.GpuSplitAndRetryOOM;
import com.nvidia.spark.rapids.jni.kudo.KudoGpuSerializer;
import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.rapids.PoolCopy;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Tuple2;

/**
 * Serializes a partitioned batch on the GPU, in RAPIDS' Kudo format, into device blocks.
 *
 * <p>RAPIDS calls this inside its out-of-memory retry, so a failure must leave nothing allocated.
 */
final class BatchSplitter {
  /** Larger partitions become several blocks, which bounds what a reader must receive at once. */
  private static final long TARGET_BLOCK_BYTES = 16 << 20;

  private BatchSplitter() {}

  /**
   * Closes the columns, and returns each block with its partition.
   *
   * @param firstRows the first row of each partition
   */
  static Tuple2<ColumnarBatch, Object>[] splitAndClose(
      int rows, int[] firstRows, GpuColumnVector[] columns) {
    List<RowRange> ranges;
    DeviceMemoryBuffer[] dataAndOffsets;
    try {
      long bytes = Math.max(1, GpuColumnVector.getTotalDeviceMemoryUsed(columns));
      long maxRows = Math.max(1, Math.min(rows, rows * TARGET_BLOCK_BYTES / bytes));
      ranges = RowRange.cut(rows, firstRows, (int) maxRows);
      dataAndOffsets = serialize(columns, ranges);
    } finally {
      for (GpuColumnVector column : columns) {
        column.close();
      }
    }

    DeviceMemoryBuffer data = dataAndOffsets[0];
    PoolCopy copy;
    try (DeviceMemoryBuffer offsets = dataAndOffsets[1];
        DeviceBlock whole = DeviceBlock.wrap(data.getAddress(), data.getLength(), data)) {
      copy = PoolCopy.of(whole, blockOffsets(offsets, ranges.size(), whole.length()));
    }
    // Blocks that found no room still occupy RAPIDS' memory until the writer has moved them out.
    if (copy.isComplete()) {
      GpuSemaphore$.MODULE$.releaseIfNecessary(TaskContext.get());
    }

    @SuppressWarnings({"unchecked", "rawtypes"}) // Java has no generic arrays.
    Tuple2<ColumnarBatch, Object>[] blocks = new Tuple2[ranges.size()];
    for (int i = 0; i < blocks.length; i++) {
      RowRange range = ranges.get(i);
      blocks[i] =
          new Tuple2<>(BlockColumn.wrap(copy.blocks().get(i), range.rows()), range.partition());
    }
    return blocks;
  }

  private static DeviceMemoryBuffer[] serialize(GpuColumnVector[] columns, List<RowRange> ranges) {
    ColumnVector[] vectors = new ColumnVector[columns.length];
    for (int i = 0; i < vectors.length; i++) {
      vectors[i] = columns[i].getBase();
      // cuDF computes null counts lazily, and Kudo needs them computed already.
      var unused = vectors[i].getNullCount();
    }
    int[] splits = ranges.stream().skip(1).mapToInt(RowRange::firstRow).toArray();
    try (Table table = new Table(vectors)) {
      return KudoGpuSerializer.splitAndSerializeToDevice(table, splits);
    }
  }

  /** Returns where each block starts, and then where the last one ends. */
  private static long[] blockOffsets(DeviceMemoryBuffer onGpu, int blocks, long totalBytes) {
    long[] offsets = new long[blocks + 1];
    if (blocks > 1) {
      try (HostMemoryBuffer onHost = HostMemoryBuffer.allocate(onGpu.getLength())) {
        onHost.copyFromDeviceBuffer(onGpu);
        onHost.getLongs(offsets, 0, 0, blocks);
      }
    }
    offsets[blocks] = totalBytes;
    for (int i = 0; i < blocks; i++) {
      // Kudo's header holds 32-bit sizes. This error makes RAPIDS halve the batch and call again.
      if (offsets[i + 1] - offsets[i] > Integer.MAX_VALUE) {
        throw new GpuSplitAndRetryOOM("A shuffle block would exceed 2 GiB");
      }
    }
    return offsets;
  }
}
