package dev.faro.transport;

/**
 * The capabilities that a worker advertises to its peers.
 *
 * @param host an id that all processes under one kernel share
 * @param network whether it can reach other hosts
 * @param gpu whether its UCX can register and get GPU memory
 * @param gpuDirect whether its RDMA card can reach device memory
 * @param onDemandPaging whether its RDMA card can reach managed memory
 */
record Capabilities(
    long host,
    boolean network,
    boolean gpu,
    boolean rdma,
    boolean gpuDirect,
    boolean onDemandPaging) {
  static Capabilities of(long host, int flags) {
    return new Capabilities(
        host,
        (flags & 1) != 0,
        (flags & 2) != 0,
        (flags & 4) != 0,
        (flags & 8) != 0,
        (flags & 16) != 0);
  }

  byte flags() {
    return (byte)
        ((network ? 1 : 0)
            | (gpu ? 2 : 0)
            | (rdma ? 4 : 0)
            | (gpuDirect ? 8 : 0)
            | (onDemandPaging ? 16 : 0));
  }

  boolean sharesHostWith(Capabilities other) {
    return host == other.host;
  }

  boolean sharesRdmaWith(Capabilities other) {
    return rdma && other.rdma;
  }

  boolean reaches(Capabilities other) {
    return sharesHostWith(other) || (network && other.network);
  }
}
