package ai.rapids.cudf;

public abstract class DeviceMemoryBuffer extends BaseDeviceMemoryBuffer {
  public static native DeviceMemoryBuffer allocate(long bytes);

  public static native DeviceMemoryBuffer fromRmm(long address, long bytes, long rmmBuffer);
}
