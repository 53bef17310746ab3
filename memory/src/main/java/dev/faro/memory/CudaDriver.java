package dev.faro.memory;

/**
 * The calls that Faro makes to the CUDA driver, on one GPU's primary context. Any thread may call,
 * and its own current context is left as it was.
 */
public interface CudaDriver {
  /** The GPU's name and ordinal, for messages. */
  String describe();

  long freeBytes() throws MemoryException;

  long allocateDevice(long bytes) throws MemoryException;

  long allocateManaged(long bytes) throws MemoryException;

  void free(long address) throws MemoryException;

  /** Copies between any two kinds of memory, and returns when the bytes have arrived. */
  void copy(long from, long to, long bytes) throws MemoryException;

  /** Runs the call with the primary context current on this thread. */
  void inContext(MemoryBackend.Call call) throws MemoryException;
}
