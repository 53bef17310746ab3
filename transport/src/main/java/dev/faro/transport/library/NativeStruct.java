package dev.faro.transport.library;

import com.sun.jna.Native;
import com.sun.jna.Pointer;

/**
 * Zeroed memory for the arguments of a native call. JNA's own {@code Memory} cannot be closed
 * before version 5.12, and Hadoop puts 5.2.0 on the class path.
 */
public final class NativeStruct extends Pointer implements AutoCloseable {
  public NativeStruct(int bytes) {
    super(Native.malloc(bytes));
    if (peer == 0) {
      throw new OutOfMemoryError("malloc of " + bytes + " bytes failed");
    }
    clear(bytes);
  }

  @Override
  public void close() {
    Native.free(peer);
    peer = 0;
  }
}
