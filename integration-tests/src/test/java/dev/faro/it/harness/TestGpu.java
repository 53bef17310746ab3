package dev.faro.it.harness;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Gpus;
import dev.faro.memory.HostMemory;
import dev.faro.memory.JCudaGpu;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.RawMemory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.unsafe.Platform;

/**
 * The CUDA driver of an executor under test: the real one where there is a GPU, and else a card
 * made of host memory. Either can be told to refuse allocations. The stand-in fills new memory with
 * a poison byte and runs a copy only when it is awaited, so a missing wait gives wrong bytes.
 */
public final class TestGpu implements CudaDriver {
  /** How many of the next device allocations fail. */
  public static final AtomicInteger REFUSALS = new AtomicInteger();

  /** The streams that were waited for. */
  public static final Set<Long> AWAITED = ConcurrentHashMap.newKeySet();

  private static final HostMemory HOST = new HostMemory();
  private static final long FAKE_CARD_BYTES = 16L << 30;
  private static final byte POISON = (byte) 0xA5;

  private final CudaDriver real =
      Files.exists(Path.of("/dev/nvidiactl")) ? JCudaGpu.open(0, scratch()) : null;
  private final ConcurrentSkipListMap<Long, Long> fake = new ConcurrentSkipListMap<>();

  private final ThreadLocal<List<Runnable>> queuedCopies = ThreadLocal.withInitial(ArrayList::new);

  public TestGpu() throws MemoryException {}

  /** Gives executors this driver. */
  public static Setup in(Setup setup) {
    return setup
        .withFaroInSight()
        .set(
            "spark.executor.extraJavaOptions",
            "-Dfaro.internal.cudaDriver=" + TestGpu.class.getName());
  }

  /** In an executor, returns the driver that Faro uses too. */
  public static CudaDriver get() throws MemoryException {
    return Gpus.open(0, scratch());
  }

  private static Path scratch() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  @Override
  public boolean isStandIn() {
    return real == null;
  }

  @Override
  public String describe() {
    return real == null ? "the stand-in GPU" : real.describe();
  }

  @Override
  public int version() {
    return real == null ? 11080 : real.version();
  }

  @Override
  public String pciAddress() {
    return real == null ? "0000:00:00.0" : real.pciAddress();
  }

  @Override
  public long freeBytes() throws MemoryException {
    return real == null
        ? FAKE_CARD_BYTES - fake.values().stream().mapToLong(Long::longValue).sum()
        : real.freeBytes();
  }

  @Override
  public long allocateDevice(long bytes) throws MemoryException {
    if (REFUSALS.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
      throw new MemoryException("cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY");
    }
    return real == null ? allocateFake(bytes) : real.allocateDevice(bytes);
  }

  @Override
  public long allocateManaged(long bytes) throws MemoryException {
    return real == null ? allocateFake(bytes) : real.allocateManaged(bytes);
  }

  private long allocateFake(long bytes) throws MemoryException {
    long address = HOST.allocate(bytes);
    Platform.setMemory(address, POISON, bytes);
    fake.put(address, bytes);
    return address;
  }

  @Override
  public void free(long address) throws MemoryException {
    if (real == null) {
      fake.remove(address);
      HOST.free(address);
    } else {
      real.free(address);
    }
  }

  @Override
  public boolean isGpuMemory(long address) throws MemoryException {
    Map.Entry<Long, Long> below = fake.floorEntry(address);
    return real == null
        ? below != null && address < below.getKey() + below.getValue()
        : real.isGpuMemory(address);
  }

  @Override
  public void startCopy(long from, long to, long bytes) throws MemoryException {
    if (real == null) {
      queuedCopies.get().add(() -> RawMemory.copy(from, to, bytes));
    } else {
      real.startCopy(from, to, bytes);
    }
  }

  @Override
  public void pin(long address, long bytes) throws MemoryException {
    onRealCard(() -> real.pin(address, bytes));
  }

  @Override
  public void unpin(long address) throws MemoryException {
    onRealCard(() -> real.unpin(address));
  }

  @Override
  public void awaitCopies() throws MemoryException {
    queuedCopies.get().forEach(Runnable::run);
    queuedCopies.get().clear();
    onRealCard(() -> real.awaitCopies());
  }

  @Override
  public void awaitStream(long stream) throws MemoryException {
    AWAITED.add(stream);
    onRealCard(() -> real.awaitStream(stream));
  }

  @Override
  public void awaitAll() throws MemoryException {
    onRealCard(() -> real.awaitAll());
  }

  @Override
  public void inContext(MemoryBackend.Call call) throws MemoryException {
    if (real == null) {
      call.run();
    } else {
      real.inContext(call);
    }
  }

  private void onRealCard(MemoryBackend.Call call) throws MemoryException {
    if (real != null) {
      call.run();
    }
  }
}
