package dev.faro.memory;

/** A temporary host buffer for one thread, allocated on the first call of {@link #address}. */
public final class Scratch implements AutoCloseable {
  private final int bytes;
  private long address;

  public Scratch(int bytes) {
    this.bytes = bytes;
  }

  public long address() throws MemoryException {
    if (address == 0) {
      address = RawMemory.allocate(bytes);
    }
    return address;
  }

  @Override
  public void close() {
    if (address != 0) {
      RawMemory.free(address);
      address = 0;
    }
  }
}
