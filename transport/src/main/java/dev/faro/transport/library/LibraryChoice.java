package dev.faro.transport.library;

/** Which UCX to load. */
public enum LibraryChoice {
  /** The jar's, unless it has none, it does not load, or only the system's drives the RDMA card. */
  AUTO,
  /** The one inside the jar. */
  BUNDLED,
  /** The one installed on the host. */
  SYSTEM
}
