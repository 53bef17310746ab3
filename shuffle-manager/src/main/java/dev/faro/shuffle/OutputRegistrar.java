package dev.faro.shuffle;

import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Problem;
import dev.faro.memory.Slab;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.transport.LockedMemory;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Registers the slabs that hold map output, as far as RDMA cards allow. A slab that is not
 * registered still holds output, which peers get through a bounce buffer. Thread-safe.
 */
final class OutputRegistrar implements SlabRegistrar {
  private final SlabRegistrar ucx;
  private final long maxHostBytes;
  private final AtomicLong hostBytes = new AtomicLong();
  private final LogOnce log;

  /** {@code maxHostBytes} keeps locked memory free for the fetch buffers and for UCX itself. */
  OutputRegistrar(SlabRegistrar ucx, long maxHostBytes, LogOnce log) {
    this.ucx = ucx;
    this.maxHostBytes = maxHostBytes;
    this.log = log;
  }

  @Override
  public void register(Slab slab) {
    if (slab.kind() == MemoryKind.HOST && hostBytes.addAndGet(slab.length()) > maxHostBytes) {
      warn(
          slab,
          "the locked-memory limit leaves %d MiB for it; %s"
              .formatted(maxHostBytes >> 20, LockedMemory.CURE));
      return;
    }
    try {
      ucx.register(slab);
    } catch (MemoryException e) {
      warn(slab, Problem.of(e).message());
    }
  }

  private void warn(Slab slab, String causeAndCure) {
    log.warn(
        "unregistered output " + slab.kind(),
        "serves some output through a staging buffer, which is slower, because %s."
            .formatted(causeAndCure));
  }
}
