package dev.faro.transport;

import dev.faro.memory.HardwareProvider;
import java.io.File;

/** Provides NIC memory that is made of host memory, so that any transport can read it. */
public final class FakeNic implements HardwareProvider {
  private static final int UCS_MEMORY_TYPE_HOST = 0;

  /** Returns the class path entry that selects this provider. */
  static String classPathEntry() {
    return new File("src/test/resources/fake-nic").getAbsolutePath();
  }

  @Override
  public int ucxNicMemoryType() {
    return UCS_MEMORY_TYPE_HOST;
  }

  @Override
  public boolean reachesNicMemory(boolean overRdma) {
    return true;
  }
}
