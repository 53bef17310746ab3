package dev.faro.shuffle.device;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.GpuMemory;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.PinnedMemory;
import dev.faro.memory.Pool;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.storage.BlockStore;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.jspecify.annotations.Nullable;

/** Where this JVM's device blocks get their memory. Internal. Any thread may call. */
public final class DeviceHeap {
  static final int BOUNCE_BYTES = 1 << 20;

  private static final long SLAB_BYTES = 64 << 20;

  /** Spark's default for what one reader has in flight. */
  private static final long SPARE_BYTES_PER_CORE = 48 << 20;

  private static volatile Supplier<@Nullable DeviceHeap> ofManager = () -> null;
  private static @Nullable DeviceHeap plain;

  final CudaDriver gpu;

  private final List<Pool> forInput;
  private final @Nullable BlockStore store;
  private final Pool bounce;

  /** Blocks that arrive take the first of the pools that has room. */
  public DeviceHeap(CudaDriver gpu, List<Pool> forInput, @Nullable BlockStore store) {
    this.gpu = gpu;
    this.forInput = forInput;
    this.store = store;
    this.bounce =
        new Pool(
            new PinnedMemory(gpu), Long.MAX_VALUE, BOUNCE_BYTES, SlabRegistrar.NONE, refusal -> {});
  }

  /** Tells where to find the heap of a running Faro that has GPU pools. */
  public static void lookIn(Supplier<@Nullable DeviceHeap> manager) {
    ofManager = manager;
  }

  static DeviceHeap current() throws MemoryException {
    DeviceHeap heap = ofManager.get();
    return heap == null ? plain() : heap;
  }

  private static synchronized DeviceHeap plain() throws MemoryException {
    if (plain == null) {
      SparkEnv spark = SparkEnv.get();
      File[] localDirs =
          spark == null ? new File[0] : spark.blockManager().diskBlockManager().localDirs();
      CudaDriver gpu =
          AssignedGpu.open(
              Stream.of(localDirs).map(dir -> dir.toPath().getParent()).toArray(Path[]::new));
      int cores = Runtime.getRuntime().availableProcessors();
      long cap =
          SPARE_BYTES_PER_CORE
              * (spark == null
                  ? cores
                  : Integer.parseInt(spark.conf().get("spark.executor.cores", "" + cores).trim()));
      Pool spare =
          new Pool(
              new GpuMemory(gpu, MemoryKind.DEVICE),
              cap,
              SLAB_BYTES,
              SlabRegistrar.NONE,
              refusal -> {});
      plain = new DeviceHeap(gpu, List.of(spare), null);
    }
    return plain;
  }

  DeviceBlock forOutput(long bytes) throws IOException {
    if (store == null) {
      return forInput(bytes, /* maySpill= */ false);
    }
    DeviceBlock pooled = tryForOutput(bytes);
    return pooled == null ? unpooled(bytes) : pooled;
  }

  /** Returns memory that the store can publish as it is, or null if there is no room. */
  @Nullable DeviceBlock tryForOutput(long bytes) throws IOException {
    Extent extent = store == null ? null : store.allocateForKernel(bytes);
    return extent == null
        ? null
        : new DeviceBlock(DeviceBuffer.ofStore(extent), extent.address(), bytes);
  }

  /** With {@code maySpill}, stored blocks make room before memory outside the pools is taken. */
  DeviceBlock forInput(long bytes, boolean maySpill) throws IOException {
    for (Pool pool : forInput) {
      Extent extent = pool.tryAllocate(bytes);
      if (extent != null) {
        return new DeviceBlock(DeviceBuffer.ofFaro(extent, extent.slab()), extent.address(), bytes);
      }
    }
    Extent freed = maySpill && store != null ? store.allocateForKernel(bytes) : null;
    if (freed != null && freed.kind() == MemoryKind.DEVICE) {
      return new DeviceBlock(DeviceBuffer.ofFaro(freed, freed.slab()), freed.address(), bytes);
    }
    if (freed != null) {
      // A get cannot land in managed memory.
      freed.close();
    }
    return unpooled(bytes);
  }

  private DeviceBlock unpooled(long bytes) throws MemoryException {
    GpuMemory memory = new GpuMemory(gpu, MemoryKind.DEVICE);
    long address = memory.allocate(bytes);
    return new DeviceBlock(DeviceBuffer.ofFaro(() -> memory.free(address), null), address, bytes);
  }

  /** Frees what it holds itself. The pools that it was given stay the caller's. */
  public void close() {
    bounce.close();
  }

  /** There come to be as many as threads that copy at once. */
  Extent bounceBuffer() throws MemoryException {
    return bounce.allocatePastCap(BOUNCE_BYTES);
  }
}
