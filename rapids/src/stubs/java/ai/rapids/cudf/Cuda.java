package ai.rapids.cudf;

public abstract class Cuda {
  public static Stream DEFAULT_STREAM;

  public abstract static class Stream {
    public native void sync();
  }
}
