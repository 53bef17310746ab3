package ai.rapids.cudf;

public abstract class BaseDeviceMemoryBuffer extends MemoryBuffer {
  public native void copyFromHostBuffer(HostMemoryBuffer source);
}
