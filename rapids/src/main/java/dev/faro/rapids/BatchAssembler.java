package dev.faro.rapids;

import ai.rapids.cudf.Cuda;
import ai.rapids.cudf.DeviceMemoryBuffer;
import ai.rapids.cudf.HostMemoryBuffer;
import ai.rapids.cudf.Table;
import com.nvidia.spark.rapids.GpuColumnVector;
import com.nvidia.spark.rapids.GpuMetric;
import com.nvidia.spark.rapids.jni.kudo.KudoGpuSerializer;
import dev.faro.shuffle.device.DeviceBlock;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Joins Kudo blocks into one batch in RAPIDS' memory.
 *
 * @param batchBytes RAPIDS' target size of a batch
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record BatchAssembler(
    DataType[] types,
    long batchBytes,
    GpuMetric bytesRead,
    GpuMetric fetchTime,
    GpuMetric assemblyTime)
    implements Serializable {

  /**
   * Reads the blocks in place. Kudo takes one buffer and an offset for each block, and reads only
   * from those offsets, so a buffer that spans all the blocks saves copying them together.
   */
  ColumnarBatch assemble(List<DeviceBlock> blocks) {
    long start = System.nanoTime();
    long low = Long.MAX_VALUE;
    long high = 0;
    for (DeviceBlock block : blocks) {
      low = Math.min(low, block.address());
      high = Math.max(high, block.address() + block.length());
    }
    long[] offsets = new long[blocks.size() + 1];
    for (int i = 0; i < blocks.size(); i++) {
      offsets[i] = blocks.get(i).address() - low;
    }
    offsets[blocks.size()] = high - low;

    long offsetBytes = (long) Long.BYTES * offsets.length;
    try (HostMemoryBuffer onHost = HostMemoryBuffer.allocate(offsetBytes);
        DeviceMemoryBuffer onGpu = DeviceMemoryBuffer.allocate(offsetBytes);
        // The RMM buffer address is 0, so closing this view frees nothing.
        DeviceMemoryBuffer input = DeviceMemoryBuffer.fromRmm(low, high - low, 0)) {
      onHost.setLongs(0, offsets, 0, offsets.length);
      onGpu.copyFromHostBuffer(onHost);
      try (Table table =
          KudoGpuSerializer.assembleFromDeviceRaw(GpuColumnVector.from(types), input, onGpu)) {
        return GpuColumnVector.from(table, types);
      } finally {
        // The blocks may be reused as soon as this returns, even after a failure.
        Cuda.DEFAULT_STREAM.sync();
      }
    } finally {
      assemblyTime.add(System.nanoTime() - start);
    }
  }
}
