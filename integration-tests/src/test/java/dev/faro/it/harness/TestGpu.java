package dev.faro.it.harness;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Gpus;
import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryBackend;
import dev.faro.memory.MemoryException;
import dev.faro.memory.RawMemory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The CUDA driver of an executor under test: the real one where there is a GPU, and else a fake
 * made of host memory. Either can be told to refuse allocations. The fake fills new memory with a
 * poison byte and runs a copy only when it is awaited, so a missing wait gives wrong bytes.
 */
public final class TestGpu implements CudaDriver {
  /** How many of the next device allocations fail. */
  public static final AtomicInteger REFUSALS = new AtomicInteger();

  /** The streams that were waited for. */
  public static final Set<Long> AWAITED = ConcurrentHashMap.newKeySet();

  private static final HostMemory HOST = new HostMemory();
  private static final long FAKE_GPU_BYTES = 16L << 30;
  private static final byte POISON = (byte) 0xA5;

  /** The real GPU, or null on a machine that has none. */
  private final CudaDriver real;

  private final ConcurrentSkipListMap<Long, Long> fake = Allocations.ofThisJvm();

  private final ThreadLocal<List<Runnable>> queuedCopies = ThreadLocal.withInitial(ArrayList::new);

  TestGpu(CudaDriver real) {
    this.real = real;
  }

  /**
   * The fake's allocations. Copies of this class in other class loaders share them, as on a GPU.
   */
  public static final class Allocations {
    public static final ConcurrentSkipListMap<Long, Long> LENGTHS = new ConcurrentSkipListMap<>();

    private Allocations() {}

    @SuppressWarnings("unchecked")
    static ConcurrentSkipListMap<Long, Long> ofThisJvm() {
      try {
        Class<?> shared = ClassLoader.getSystemClassLoader().loadClass(Allocations.class.getName());
        return (ConcurrentSkipListMap<Long, Long>) shared.getField("LENGTHS").get(null);
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("The tests' classes are not on the executor's class path", e);
      }
    }
  }

  /** Like {@link #in}, where the tests' classes are otherwise only in the application's jar. */
  public static Setup besideApplication(Setup setup) {
    return in(setup).add("spark.executor.extraClassPath", ":", SparkHome.testClassPath());
  }

  /** Gives executors this driver. */
  public static Setup in(Setup setup) {
    // Not in extraClassPath, which later steps of a setup replace. The entry holds no class.
    String option = "\"-Xbootclasspath/a:" + classPathEntry() + "\"";
    return setup.withFaroInSight().set("spark.executor.extraJavaOptions", option);
  }

  /** Returns the class path entry that selects {@link TestHardware}, and so this driver. */
  public static String classPathEntry() {
    return SparkHome.origin(TestGpu.class).resolve("test-gpu").toString();
  }

  /** In an executor, returns the driver that Faro uses too. */
  public static CudaDriver get() throws MemoryException {
    return Gpus.open(0);
  }

  @Override
  public String describe() {
    return real == null ? "the fake GPU" : real.describe();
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
        ? FAKE_GPU_BYTES - fake.values().stream().mapToLong(Long::longValue).sum()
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
    byte[] poison = new byte[64 << 10];
    Arrays.fill(poison, POISON);
    for (long done = 0; done < bytes; done += poison.length) {
      RawMemory.copy(poison, 0, address + done, (int) Math.min(poison.length, bytes - done));
    }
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
    onRealGpu(() -> real.pin(address, bytes));
  }

  @Override
  public void unpin(long address) throws MemoryException {
    onRealGpu(() -> real.unpin(address));
  }

  @Override
  public void awaitCopies() throws MemoryException {
    queuedCopies.get().forEach(Runnable::run);
    queuedCopies.get().clear();
    onRealGpu(() -> real.awaitCopies());
  }

  @Override
  public void awaitStream(long stream) throws MemoryException {
    AWAITED.add(stream);
    onRealGpu(() -> real.awaitStream(stream));
  }

  @Override
  public void awaitAll() throws MemoryException {
    onRealGpu(() -> real.awaitAll());
  }

  @Override
  public void inContext(MemoryBackend.Call call) throws MemoryException {
    if (real == null) {
      call.run();
    } else {
      real.inContext(call);
    }
  }

  private void onRealGpu(MemoryBackend.Call call) throws MemoryException {
    if (real != null) {
      call.run();
    }
  }
}
