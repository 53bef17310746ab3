package dev.faro.transport.ucx;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The transport that a get used, as UCX reported it. */
public enum Link {
  CMA("cma (cross-process memory copy)"),
  SHM("shared memory"),
  TCP("TCP"),
  RDMA("RDMA"),
  CUDA_IPC("CUDA IPC"),
  OTHER("a transport that this UCX does not name");

  private static final Pattern LANE = Pattern.compile("\\b([a-z][a-z0-9_]*)/\\w");

  private final String description;

  Link(String description) {
    this.description = description;
  }

  public String description() {
    return description;
  }

  /** Finds the first lane, such as {@code rc_mlx5/mlx5_0:1}, in UCX's description of a request. */
  static Link inDescription(String description) {
    Matcher lane = LANE.matcher(description);
    while (lane.find()) {
      Link link = ofTransport(lane.group(1));
      if (link != OTHER) {
        return link;
      }
    }
    return OTHER;
  }

  static Link ofTransport(String name) {
    return switch (name) {
      case "cma" -> CMA;
      case "posix", "sysv", "xpmem", "knem", "self" -> SHM;
      case "tcp" -> TCP;
      case "cuda_ipc" -> CUDA_IPC;
      case "rc_verbs", "rc_mlx5", "dc_mlx5", "ud_verbs", "ud_mlx5", "srd" -> RDMA;
      default -> OTHER;
    };
  }
}
