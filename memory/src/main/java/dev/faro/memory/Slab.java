package dev.faro.memory;

/**
 * One allocation from a backend. Within its pool's cap, it is registered once and lives until the
 * pool closes.
 */
public record Slab(MemoryBackend backend, long address, long length) {
  public MemoryKind kind() {
    return backend.kind();
  }
}
