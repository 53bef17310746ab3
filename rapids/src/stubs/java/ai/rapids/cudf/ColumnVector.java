package ai.rapids.cudf;

public abstract class ColumnVector {
  public native long getNullCount();
}
