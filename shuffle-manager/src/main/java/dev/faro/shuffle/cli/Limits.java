package dev.faro.shuffle.cli;

/** Judges the limits on locked and on shared memory. */
final class Limits {
  /** Pools are not there, but each executor's 4 MiB of message queues are. */
  private static final long LEAST_SHARED_BYTES = 16 << 20;

  private Limits() {}

  /** An RDMA card locks whole pools, which no usual finite limit allows. */
  static Finding lockedMemory(Kernel kernel, boolean rdma) {
    String check = "locked-memory";
    String limit = kernel.lockedMemoryLimit().orElse("unknown");
    boolean finite = Character.isDigit(limit.charAt(0));
    String words = finite ? "limited to " + (Long.parseLong(limit) >> 10) + " KiB" : limit;
    Finding finding;
    if (!finite) {
      finding = Finding.ok(check, words);
    } else if (kernel.hasIpcLock()) {
      finding = Finding.ok(check, words + ", which IPC_LOCK lifts");
    } else if (!rdma) {
      finding = Finding.ok(check, words + ", which matters only with an RDMA card");
    } else {
      String effect = ", so output beyond that cannot be registered and will go to disk";
      String cure =
          "give executors ulimit -l unlimited: LimitMEMLOCK=infinity under systemd, or the IPC_LOCK"
              + " capability in a container";
      finding = Finding.problem(check, words + effect, cure);
    }
    finding = finding.with("ipcLock", kernel.hasIpcLock());
    return finite ? finding.with("limitBytes", Long.parseLong(limit)) : finding;
  }

  static Finding sharedMemory(Kernel kernel, long freeBytes) {
    String check = "shared-memory";
    String words = (freeBytes >> 20) + " MiB free in /dev/shm";
    Finding finding;
    if (freeBytes < LEAST_SHARED_BYTES) {
      String cure = "make /dev/shm writable with 64 MiB or more, as docker run --shm-size does";
      finding = Finding.problem(check, words + ", too little for UCX's message queues", cure);
    } else if (kernel.ptraceScope() > 1) {
      String effect = ", but the kernel forbids cma, so gets on this host will be slower";
      String cure = "run sysctl kernel.yama.ptrace_scope=1; level 3 lasts until a reboot";
      finding = Finding.problem(check, words + effect, cure);
    } else {
      finding = Finding.ok(check, words + "; Faro keeps only message queues there");
    }
    return finding.with("freeBytes", freeBytes).with("ptraceScope", kernel.ptraceScope());
  }
}
