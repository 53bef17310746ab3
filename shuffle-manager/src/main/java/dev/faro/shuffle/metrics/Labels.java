package dev.faro.shuffle.metrics;

import java.util.List;

/** What users read for the counters of tiers and routes, in sentences and in column heads. */
final class Labels {
  /** The words complete "written to". */
  static final List<Label> TIERS =
      List.of(
          new Label(Counter.WRITE_HOST, "host memory"),
          new Label(Counter.WRITE_DEVICE, "GPU memory"),
          new Label(Counter.WRITE_MANAGED, "managed memory"),
          new Label(Counter.WRITE_DISK, "disk"),
          new Label(Counter.WRITE_FILES, "shuffle files"));

  /** The words complete "read". */
  static final List<Label> ROUTES =
      List.of(
          new Label(Counter.READ_LOCAL, "in place"),
          new Label(Counter.READ_CMA, "by cma"),
          new Label(Counter.READ_SHM, "by shared memory"),
          new Label(Counter.READ_CUDA_IPC, "by CUDA IPC"),
          new Label(Counter.READ_RDMA, "by RDMA"),
          new Label(Counter.READ_TCP, "by UCX over TCP"),
          new Label(Counter.READ_OTHER, "by another UCX transport"),
          new Label(Counter.READ_SPARK, "by Spark's transport"),
          new Label(Counter.READ_FILES, "from shuffle files"));

  record Label(Counter counter, String words) {}

  private Labels() {}
}
