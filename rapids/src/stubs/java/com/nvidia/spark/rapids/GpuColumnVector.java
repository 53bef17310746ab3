package com.nvidia.spark.rapids;

import ai.rapids.cudf.ColumnVector;
import ai.rapids.cudf.Schema;
import ai.rapids.cudf.Table;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

public abstract class GpuColumnVector {
  public static native Schema from(DataType[] types);

  public static native ColumnarBatch from(Table table, DataType[] types);

  public static native DataType[] extractTypes(StructType schema);

  public static native GpuColumnVector[] extractColumns(ColumnarBatch batch);

  public static native long getTotalDeviceMemoryUsed(GpuColumnVector[] columns);

  public native ColumnVector getBase();

  public native void close();
}
