package ai.rapids.cudf;

public abstract class MemoryBuffer implements AutoCloseable {
  public native long getAddress();

  public native long getLength();

  @Override
  public native void close();
}
