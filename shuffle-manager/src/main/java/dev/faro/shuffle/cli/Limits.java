package dev.faro.shuffle.cli;

import dev.faro.transport.LockedMemory;

/** Checks the limits on locked and on shared memory. */
final class Limits {
  /** {@code /dev/shm} holds no pools, only 4 MiB of message queues for each executor. */
  private static final long MIN_SHARED_BYTES = 16 << 20;

  private Limits() {}

  /** RDMA registration locks whole pools, which exceeds any usual finite limit. */
  static Finding lockedMemory(LockedMemory locked, boolean rdma) {
    String check = "locked-memory";
    if (locked.limitBytes().isEmpty()) {
      return Finding.ok(check, "unlimited").with("ipcLock", locked.hasIpcLock());
    }
    long limit = locked.limitBytes().get();
    String summary = "limited to " + (limit >> 10) + " KiB";
    Finding finding;
    if (locked.hasIpcLock()) {
      finding = Finding.ok(check, summary + ", which IPC_LOCK lifts");
    } else if (!rdma) {
      finding = Finding.ok(check, summary + ", which matters only with an RDMA card");
    } else {
      String effect = ", so output beyond that is staged, or if the limit is low goes by TCP";
      finding = Finding.problem(check, summary + effect, LockedMemory.CURE);
    }
    return finding.with("ipcLock", locked.hasIpcLock()).with("limitBytes", limit);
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
