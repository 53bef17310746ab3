package dev.faro.memory;

/** Makes new slabs reachable by peers. It must unregister them before their pool closes. */
public interface SlabRegistrar {
  /** Registers nothing, for memory that no peer reads. */
  SlabRegistrar NONE = slab -> {};

  void register(Slab slab) throws MemoryException;
}
