package dev.faro.transport.ucx;

/** A slab that UCX knows. It is valid until its worker closes. */
public final class Registration {
  private final int id;
  private final long address;
  private final byte[] remoteKey;
  final long handle;

  Registration(int id, long handle, long address, byte[] remoteKey) {
    this.id = id;
    this.handle = handle;
    this.address = address;
    this.remoteKey = remoteKey;
  }

  /** Never repeats within a worker, so a peer can unpack each key once. */
  public int id() {
    return id;
  }

  public long address() {
    return address;
  }

  public byte[] remoteKey() {
    return remoteKey;
  }
}
