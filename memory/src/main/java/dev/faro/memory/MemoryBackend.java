package dev.faro.memory;

/** Allocates one kind of raw memory. {@link Pool} does the accounting. Thread-safe. */
public interface MemoryBackend {
  MemoryKind kind();

  /** Returns the address of new memory, which the caller must {@link #free}. */
  long allocate(long bytes) throws MemoryException;

  void free(long address);

  /** Copies host bytes into this memory, and returns when they are there. */
  void write(long hostAddress, long address, long bytes) throws MemoryException;

  /** Copies bytes of this memory to the host, and returns when they are there. */
  void read(long address, long hostAddress, long bytes) throws MemoryException;

  /** Runs a native call with this memory's CUDA context, if it has one, current on this thread. */
  default void inContext(Call call) throws MemoryException {
    call.run();
  }

  /** A native call on this memory. */
  interface Call {
    void run() throws MemoryException;
  }
}
