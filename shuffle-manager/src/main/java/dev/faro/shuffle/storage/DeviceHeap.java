package dev.faro.shuffle.storage;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.GpuMemory;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.PinnedMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.SlabRegistrar;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;

/** Allocates the GPU memory of this JVM's device blocks. Thread-safe. */
public final class DeviceHeap {
  public static final int BOUNCE_BYTES = 1 << 20;
  private static final long SLAB_BYTES = 64 << 20;

  /** Spark's default for what one reader has in flight. */
  private static final long POOL_BYTES_PER_CORE = 48 << 20;

  private static volatile Supplier<@Nullable DeviceHeap> ofManager = () -> null;

  /** The heap used under another shuffle manager, or when Faro has no GPU pools. */
  private static @Nullable DeviceHeap standalone;

  public final CudaDriver gpu;
  private final List<Pool> receivePools;
  private final @Nullable BlockStore store;
  private final Pool bounceBuffers;

  /** An arriving block takes the first of the pools that has room. The caller closes those. */
  public DeviceHeap(CudaDriver gpu, List<Pool> receivePools, @Nullable BlockStore store) {
    this.gpu = gpu;
    this.receivePools = receivePools;
    this.store = store;
    this.bounceBuffers =
        new Pool(
            new PinnedMemory(gpu), Long.MAX_VALUE, BOUNCE_BYTES, SlabRegistrar.NONE, refusal -> {});
  }

  /** Sets where {@link #current} finds the heap of a running Faro that has GPU pools. */
  public static void setManagerHeap(Supplier<@Nullable DeviceHeap> manager) {
    ofManager = manager;
  }

  public static DeviceHeap current() throws MemoryException {
    DeviceHeap heap = ofManager.get();
    return heap == null ? standalone() : heap;
  }

  private static synchronized DeviceHeap standalone() throws MemoryException {
    if (standalone == null) {
      SparkEnv spark = SparkEnv.get();
      File[] localDirs =
          spark == null ? new File[0] : spark.blockManager().diskBlockManager().localDirs();
      CudaDriver gpu =
          AssignedGpu.open(
              Stream.of(localDirs).map(dir -> dir.toPath().getParent()).toArray(Path[]::new));
      int processors = Runtime.getRuntime().availableProcessors();
      int cores =
          spark == null ? processors : spark.conf().getInt("spark.executor.cores", processors);
      Pool pool =
          new Pool(
              new GpuMemory(gpu, MemoryKind.DEVICE),
              POOL_BYTES_PER_CORE * cores,
              SLAB_BYTES,
              SlabRegistrar.NONE,
              refusal -> {});
      standalone = new DeviceHeap(gpu, List.of(pool), null);
    }
    return standalone;
  }

  /** Allocates for a block that a kernel will write, in the store's pools if they have room. */
  public DeviceBuffer forOutput(long bytes) throws IOException {
    if (store == null) {
      return forInput(bytes, /* maySpill= */ false);
    }
    DeviceBuffer pooled = tryForOutput(bytes);
    return pooled == null ? unpooled(bytes) : pooled;
  }

  /** Returns memory that a map can publish with no copy, or null if there is no room. */
  public @Nullable DeviceBuffer tryForOutput(long bytes) throws IOException {
    StoredBuffer buffer = store == null ? null : store.allocateForKernel(bytes);
    return buffer == null ? null : DeviceBuffer.ofStore(buffer, /* adoptable= */ true);
  }

  /**
   * Allocates for blocks that arrive.
   *
   * @param maySpill whether to spill stored output before taking memory outside the pools
   */
  public DeviceBuffer forInput(long bytes, boolean maySpill) throws IOException {
    for (Pool pool : receivePools) {
      Extent extent = pool.tryAllocate(bytes);
      if (extent != null) {
        return DeviceBuffer.ofFaro(extent.address(), extent, extent.slab());
      }
    }
    StoredBuffer buffer = maySpill && store != null ? store.allocateForKernel(bytes) : null;
    if (buffer != null) {
      if (requireNonNull(buffer.extent()).kind() == MemoryKind.DEVICE) {
        return DeviceBuffer.ofStore(buffer, /* adoptable= */ false);
      }
      // A get cannot write to managed memory.
      buffer.release();
    }
    return unpooled(bytes);
  }

  private DeviceBuffer unpooled(long bytes) throws MemoryException {
    GpuMemory memory = new GpuMemory(gpu, MemoryKind.DEVICE);
    long address = memory.allocate(bytes);
    return DeviceBuffer.ofFaro(address, () -> memory.free(address), null);
  }

  /** Returns pinned host memory to copy through. The pool grows to one buffer for each thread. */
  public Extent bounceBuffer() throws MemoryException {
    return bounceBuffers.allocatePastCap(BOUNCE_BYTES);
  }

  public void close() {
    bounceBuffers.close();
  }
}
