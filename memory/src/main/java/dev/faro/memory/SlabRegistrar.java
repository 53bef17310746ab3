package dev.faro.memory;

/** Makes new slabs reachable by peers. It must let go of them before their pool closes. */
public interface SlabRegistrar {
  /** For a process that has no peers to show memory to. */
  SlabRegistrar NONE = slab -> {};

  void register(Slab slab) throws MemoryException;
}
