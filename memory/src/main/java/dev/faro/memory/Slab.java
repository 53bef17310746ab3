package dev.faro.memory;

/** One allocation from a backend. It is registered once, and lives until its pool closes. */
public record Slab(MemoryBackend backend, long address, long length) {
  public MemoryKind kind() {
    return backend.kind();
  }
}
