package dev.faro.memory;

/** Where bytes lie, in the order in which data born on the host fills them. */
public enum MemoryKind {
  HOST,
  DEVICE,
  MANAGED
}
