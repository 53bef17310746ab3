package dev.faro.shuffle;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.GpuMemory;
import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.PinnedMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.Slab;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.config.MemoryLimits;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.transport.Transport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** All of an executor's pools. They take memory only as it is needed. */
final class Pools implements AutoCloseable {
  private static final long STORE_SLAB_BYTES = 64 << 20;
  private static final long MAX_DEVICE_SLAB_BYTES = 1 << 30;
  private static final long BUFFER_SLAB_BYTES = 16 << 20;

  /** The pools that hold map output, in order of preference. */
  final List<Pool> tiers = new ArrayList<>();

  final Pool receive;
  final Pool staging;

  /** Device memory for gets from a peer's GPU. */
  final @Nullable Pool landing;

  /** The pools that receive device blocks, in order of preference. */
  final List<Pool> forDeviceInput = new ArrayList<>();

  private final List<Pool> all = new ArrayList<>();
  private final @Nullable Transport ucx;
  private final LogOnce log;
  private final SlabRegistrar outputRegistrar;

  Pools(MemoryLimits limits, @Nullable CudaDriver gpu, @Nullable Transport ucx, LogOnce log) {
    this.ucx = ucx;
    this.log = log;
    outputRegistrar =
        new OutputRegistrar(
            this::register, ucx == null ? Long.MAX_VALUE : ucx.registrableOutputBytes(), log);
    MemoryBackend host = gpu == null ? new HostMemory() : new PinnedMemory(gpu);
    addHostTier(host, limits);
    receive = addBuffers(host, limits.receiveBytes(), BUFFER_SLAB_BYTES, this::tryToRegister);
    staging = addBuffers(host, limits.stagingBytes(), BUFFER_SLAB_BYTES, this::register);
    if (gpu == null) {
      landing = null;
      return;
    }
    MemoryBackend device = new GpuMemory(gpu, MemoryKind.DEVICE);
    Pool arrivals =
        addBuffers(device, limits.receiveBytes(), STORE_SLAB_BYTES, this::tryToRegister);
    landing = ucx != null && ucx.supportsGpu() ? arrivals : null;
    forDeviceInput.add(arrivals);
    // A kernel's output must fit one slab, and each slab costs every peer a CUDA IPC mapping.
    long slabBytes =
        Math.max(
            STORE_SLAB_BYTES,
            Math.min(MAX_DEVICE_SLAB_BYTES, Long.highestOneBit(limits.deviceBytes() / 4)));
    forDeviceInput.add(addTier(device, limits.deviceBytes(), slabBytes));
    addTier(new GpuMemory(gpu, MemoryKind.MANAGED), limits.managedBytes(), STORE_SLAB_BYTES);
  }

  private void addHostTier(MemoryBackend host, MemoryLimits limits) {
    long asked = limits.requestedHostBytes().orElse(0L);
    if (asked > limits.hostBytes()) {
      log.warn(
          "host size and overhead",
          ("keeps up to %d MiB of output in host memory, not the %d MiB of"
                  + " spark.shuffle.faro.host.size, because this container's overhead has no room"
                  + " for more. Raise spark.executor.memoryOverhead, or the overhead of this"
                  + " executor's resource profile.")
              .formatted(limits.hostBytes() >> 20, asked >> 20));
    }
    // A container's memory is reserved, so only a default pool outside one watches the host.
    boolean sharesHost = limits.requestedHostBytes().isEmpty() && !limits.limitedByOverhead();
    addTier(
        sharesHost ? new SpareHostMemory(host, Path.of("/proc/meminfo")) : host,
        limits.hostBytes(),
        STORE_SLAB_BYTES);
  }

  private Pool addTier(MemoryBackend backend, long capBytes, long slabBytes) {
    Pool pool =
        new Pool(backend, capBytes, slabBytes, outputRegistrar, e -> warnOfFullTier(backend, e));
    all.add(pool);
    Counter.usedIn(backend.kind()).follow(pool::usedBytes);
    tiers.add(pool);
    return pool;
  }

  private Pool addBuffers(
      MemoryBackend backend, long capBytes, long slabBytes, SlabRegistrar registrar) {
    Pool pool =
        new Pool(backend, capBytes, slabBytes, registrar, e -> warnOfFewerBuffers(backend, e));
    all.add(pool);
    return pool;
  }

  private void warnOfFullTier(MemoryBackend backend, MemoryException cause) {
    log.warn(
        backend.kind(),
        ("cannot take more %1$s memory: %2$s. Output goes to the next tier; free some, or lower"
                + " spark.shuffle.faro.%1$s.size.")
            .formatted(name(backend.kind()), cause.getMessage()));
  }

  private void warnOfFewerBuffers(MemoryBackend backend, MemoryException cause) {
    log.warn(
        "buffers " + backend.kind(),
        "cannot take more %s memory for its buffers: %s. Less is fetched at once; free some."
            .formatted(name(backend.kind()), cause.getMessage()));
  }

  private void register(Slab slab) throws MemoryException {
    // If UCX cannot register GPU memory, the reason was already logged at startup.
    if (ucx != null && (slab.kind() == MemoryKind.HOST || ucx.supportsGpu())) {
      ucx.register(slab);
      Counter.REGISTRATIONS.add(1);
    }
  }

  /** Only warns on failure: readers need these buffers, and UCX can register them per get. */
  private void tryToRegister(Slab slab) {
    try {
      register(slab);
    } catch (MemoryException e) {
      log.warn(
          "register " + slab.kind(),
          "receives into unregistered %s memory, which is slower, because %s."
              .formatted(name(slab.kind()), e.getMessage()));
    }
  }

  private static String name(MemoryKind kind) {
    return kind.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public void close() {
    all.forEach(Pool::close);
  }
}
