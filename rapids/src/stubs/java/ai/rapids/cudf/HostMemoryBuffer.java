package ai.rapids.cudf;

public abstract class HostMemoryBuffer extends MemoryBuffer {
  public static native HostMemoryBuffer allocate(long bytes);

  public native void copyFromDeviceBuffer(BaseDeviceMemoryBuffer source);

  public native void getLongs(long[] to, long toIndex, long fromOffset, int count);

  public native void setLongs(long offset, long[] from, long fromIndex, long count);
}
