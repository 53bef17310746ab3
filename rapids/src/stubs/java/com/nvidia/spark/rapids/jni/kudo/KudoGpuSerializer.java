package com.nvidia.spark.rapids.jni.kudo;

import ai.rapids.cudf.DeviceMemoryBuffer;
import ai.rapids.cudf.Schema;
import ai.rapids.cudf.Table;

public abstract class KudoGpuSerializer {
  public static native DeviceMemoryBuffer[] splitAndSerializeToDevice(Table table, int... splits);

  public static native Table assembleFromDeviceRaw(
      Schema schema, DeviceMemoryBuffer blocks, DeviceMemoryBuffer offsets);
}
