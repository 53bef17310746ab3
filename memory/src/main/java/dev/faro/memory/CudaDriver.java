package dev.faro.memory;

/**
 * The calls that Faro makes to the CUDA driver, on one GPU's primary context. Any thread may call,
 * and its own current context is left as it was.
 */
public interface CudaDriver {
  /** Returns the GPU's name and ordinal, for messages. */
  String describe();

  /** Returns the driver's CUDA version, such as 12060 for 12.6. */
  int version();

  /** Returns the PCI bus id, such as {@code 0000:3b:00.0}. */
  String pciAddress();

  long freeBytes() throws MemoryException;

  long allocateDevice(long bytes) throws MemoryException;

  long allocateManaged(long bytes) throws MemoryException;

  void free(long address) throws MemoryException;

  /** Check this before a copy: the driver takes an unknown address for host memory, and crashes. */
  boolean isGpuMemory(long address) throws MemoryException;

  /** Page-locks host memory, which makes copies to and from it several times faster. */
  void pin(long address, long bytes) throws MemoryException;

  void unpin(long address) throws MemoryException;

  /** Queues a copy between any two kinds of memory, behind this thread's earlier ones. */
  void startCopy(long from, long to, long bytes) throws MemoryException;

  /** Returns when the bytes of all this thread's copies have arrived. */
  void awaitCopies() throws MemoryException;

  default void copy(long from, long to, long bytes) throws MemoryException {
    startCopy(from, to, bytes);
    awaitCopies();
  }

  /** Waits for the work on one {@code CUstream}. */
  void awaitStream(long stream) throws MemoryException;

  /** Waits for the work on every stream. */
  void awaitAll() throws MemoryException;

  /** Runs the call with the primary context current on this thread. */
  void inContext(MemoryBackend.Call call) throws MemoryException;
}
