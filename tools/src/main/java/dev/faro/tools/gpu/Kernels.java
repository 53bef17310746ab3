package dev.faro.tools.gpu;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.faro.shuffle.device.DeviceBlock;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUfunction;
import jcuda.driver.CUmodule;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.JCudaDriver;
import org.apache.commons.io.FileUtils;

/**
 * The kernels of one CUDA source file, all of whose parameters are 64-bit. They are compiled on the
 * driver, and run on the first GPU's primary context, on the calling thread's own stream. The JVM
 * must allocate or receive a device block before it launches one, since that initializes CUDA.
 */
public record Kernels(String ptx) implements Serializable {
  /** The handle of {@code CU_STREAM_PER_THREAD}. */
  public static final long STREAM = 2;

  private static final Map<String, Kernels> COMPILED = new HashMap<>();
  private static final Map<String, CUmodule> MODULES = new ConcurrentHashMap<>();
  private static final ThreadLocal<CUcontext> CONTEXT =
      ThreadLocal.withInitial(Kernels::enterContext);

  /** Compiles a resource of this package. */
  public static synchronized Kernels compile(String name) throws IOException {
    if (!COMPILED.containsKey(name)) {
      COMPILED.put(name, new Kernels(nvcc(name)));
    }
    return requireNonNull(COMPILED.get(name));
  }

  private static String nvcc(String name) throws IOException {
    Path folder = Files.createTempDirectory("faro-kernels-");
    try (InputStream source = Kernels.class.getResourceAsStream(name)) {
      Files.copy(source, folder.resolve(name));
      Process nvcc;
      try {
        nvcc =
            new ProcessBuilder("nvcc", "--ptx", "-o", "out.ptx", name)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
      } catch (IOException e) {
        throw new IOException("the kernels need CUDA's compiler; put nvcc on the PATH", e);
      }
      String words = new String(nvcc.getInputStream().readAllBytes(), UTF_8);
      if (nvcc.onExit().join().exitValue() != 0) {
        throw new IOException("nvcc failed: " + words);
      }
      return Files.readString(folder.resolve("out.ptx"));
    } finally {
      FileUtils.deleteQuietly(folder.toFile());
    }
  }

  private static CUcontext enterContext() {
    CUdevice device = new CUdevice();
    CUcontext context = new CUcontext();
    check(JCudaDriver.cuDeviceGet(device, 0));
    check(JCudaDriver.cuDevicePrimaryCtxRetain(context, device));
    check(JCudaDriver.cuCtxSetCurrent(context));
    return context;
  }

  private static CUstream stream() {
    var unused = CONTEXT.get();
    return JCudaDriver.CU_STREAM_PER_THREAD;
  }

  /** Queues a kernel with enough threads for the given number of items. */
  public void launch(String name, long items, long... arguments) {
    CUstream stream = stream();
    CUfunction function = new CUfunction();
    check(
        JCudaDriver.cuModuleGetFunction(
            function, MODULES.computeIfAbsent(ptx, Kernels::load), name));
    Pointer[] each =
        Arrays.stream(arguments)
            .mapToObj(value -> Pointer.to(new long[] {value}))
            .toArray(Pointer[]::new);
    int blocks = (int) Math.min(4096, items / 256 + 1);
    check(
        JCudaDriver.cuLaunchKernel(
            function, blocks, 1, 1, 256, 1, 1, 0, stream, Pointer.to(each), null));
  }

  private static CUmodule load(String ptx) {
    CUmodule module = new CUmodule();
    check(JCudaDriver.cuModuleLoadData(module, ptx));
    return module;
  }

  /** Copies words to a new block, ahead of any kernel that this thread queues later. */
  public static DeviceBlock upload(long[] words) {
    DeviceBlock block = DeviceBlock.allocate((long) Long.BYTES * words.length);
    upload(words, block);
    return block;
  }

  public static void upload(long[] words, DeviceBlock block) {
    ByteBuffer host = Staged.of(words.length);
    host.asLongBuffer().put(words);
    check(
        JCudaDriver.cuMemcpyHtoDAsync(
            pointer(block), Pointer.to(host), (long) Long.BYTES * words.length, stream()));
  }

  /** Waits for this thread's kernels, and returns the block's words. */
  public static long[] download(DeviceBlock block) {
    long[] words = new long[Math.toIntExact(block.length() / Long.BYTES)];
    ByteBuffer host = Staged.of(words.length);
    check(
        JCudaDriver.cuMemcpyDtoHAsync(Pointer.to(host), pointer(block), block.length(), stream()));
    await();
    host.asLongBuffer().get(words);
    return words;
  }

  /** Waits for this thread's kernels. */
  public static void await() {
    check(JCudaDriver.cuStreamSynchronize(stream()));
  }

  private static CUdeviceptr pointer(DeviceBlock block) {
    return new CUdeviceptr().withByteOffset(block.address());
  }

  private static void check(int result) {
    if (result != CUresult.CUDA_SUCCESS) {
      throw new IllegalStateException("CUDA failed with " + CUresult.stringFor(result));
    }
  }

  /** A thread's host buffer. It is pageable, so the driver has read it when an upload returns. */
  private static final class Staged {
    private static final ThreadLocal<ByteBuffer> BUFFER =
        ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(0));

    static ByteBuffer of(int words) {
      if (BUFFER.get().capacity() < Long.BYTES * words) {
        BUFFER.set(ByteBuffer.allocateDirect(Long.BYTES * words).order(ByteOrder.LITTLE_ENDIAN));
      }
      return BUFFER.get();
    }
  }
}
