package dev.faro.shuffle.cli;

/** Checks the limits on locked and on shared memory. */
final class Limits {
  /** {@code /dev/shm} holds no pools, only 4 MiB of message queues for each executor. */
  private static final long MIN_SHARED_BYTES = 16 << 20;

  private Limits() {}

  /** RDMA registration locks whole pools, which exceeds any usual finite limit. */
  static Finding lockedMemory(Kernel kernel, boolean rdma) {
    String check = "locked-memory";
    String limit = kernel.lockedMemoryLimit().orElse("unknown");
    boolean finite = Character.isDigit(limit.charAt(0));
    String summary = finite ? "limited to " + (Long.parseLong(limit) >> 10) + " KiB" : limit;
    Finding finding;
    if (!finite) {
      finding = Finding.ok(check, summary);
    } else if (kernel.hasIpcLock()) {
      finding = Finding.ok(check, summary + ", which IPC_LOCK lifts");
    } else if (!rdma) {
      finding = Finding.ok(check, summary + ", which matters only with an RDMA card");
    } else {
      String effect = ", so output beyond that cannot be registered and will go to disk";
      String cure =
          "give executors ulimit -l unlimited: LimitMEMLOCK=infinity under systemd, or the IPC_LOCK"
              + " capability in a container";
      finding = Finding.problem(check, summary + effect, cure);
    }
    finding = finding.with("ipcLock", kernel.hasIpcLock());
    return finite ? finding.with("limitBytes", Long.parseLong(limit)) : finding;
  }

  static Finding sharedMemory(Kernel kernel, long freeBytes) {
    String check = "shared-memory";
    String summary = (freeBytes >> 20) + " MiB free in /dev/shm";
    Finding finding;
    if (freeBytes < MIN_SHARED_BYTES) {
      String cure = "make /dev/shm writable with 64 MiB or more, as docker run --shm-size does";
      finding = Finding.problem(check, summary + ", too little for UCX's message queues", cure);
    } else if (kernel.ptraceScope() > 1) {
      String effect = ", but the kernel forbids cma, so gets on this host will be slower";
      String cure = "run sysctl kernel.yama.ptrace_scope=1; level 3 lasts until a reboot";
      finding = Finding.problem(check, summary + effect, cure);
    } else {
      finding = Finding.ok(check, summary + "; Faro keeps only message queues there");
    }
    return finding.with("freeBytes", freeBytes).with("ptraceScope", kernel.ptraceScope());
  }
}
