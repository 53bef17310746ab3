package ai.rapids.cudf;

public final class Table implements AutoCloseable {
  public Table(ColumnVector... columns) {}

  @Override
  public native void close();
}
