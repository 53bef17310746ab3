package dev.faro.memory;

/** The kinds of memory, in the order in which output from the host fills them. */
public enum MemoryKind {
  HOST,
  DEVICE,
  MANAGED
}
