package dev.faro.memory;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.lang.reflect.Constructor;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUmemAttach_flags;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUuuid;
import jcuda.driver.JCudaDriver;

/**
 * The only class that calls JCuda. It retains the GPU's primary context, which other CUDA code in
 * the process shares, and keeps it until the process ends.
 */
public final class JCudaGpu implements CudaDriver {
  private final CUcontext context;
  private final String description;
  private final int version;
  private final String pciAddress;

  private JCudaGpu(CUcontext context, String description, int version, String pciAddress) {
    this.context = context;
    this.description = description;
    this.version = version;
    this.pciAddress = pciAddress;
  }

  /**
   * Opens a GPU, or throws with the reason.
   *
   * @param scratchRoots directories under which to unpack JCuda's native library, best first
   */
  public static CudaDriver open(int ordinal, Path... scratchRoots) throws MemoryException {
    JCudaLibrary.load(List.of(scratchRoots));
    check("cuInit", () -> JCudaDriver.cuInit(0));
    CUdevice device = new CUdevice();
    check("cuDeviceGet(" + ordinal + ")", () -> JCudaDriver.cuDeviceGet(device, ordinal));
    byte[] name = new byte[256];
    check("cuDeviceGetName", () -> JCudaDriver.cuDeviceGetName(name, name.length, device));
    CUcontext context = new CUcontext();
    check("cuDevicePrimaryCtxRetain", () -> JCudaDriver.cuDevicePrimaryCtxRetain(context, device));
    int[] version = new int[1];
    check("cuDriverGetVersion", () -> JCudaDriver.cuDriverGetVersion(version));
    String[] pciAddress = {""};
    check("cuDeviceGetPCIBusId", () -> JCudaDriver.cuDeviceGetPCIBusId(pciAddress, 64, device));
    String description = "GPU " + ordinal + " (" + new String(name, US_ASCII).trim() + ")";
    return new JCudaGpu(context, description, version[0], pciAddress[0].trim());
  }

  /** Returns the visible GPUs' UUIDs by ordinal, as {@code nvidia-smi -L} prints them. */
  static List<String> uuids(Path... scratchRoots) throws MemoryException {
    JCudaLibrary.load(List.of(scratchRoots));
    check("cuInit", () -> JCudaDriver.cuInit(0));
    int[] count = new int[1];
    check("cuDeviceGetCount", () -> JCudaDriver.cuDeviceGetCount(count));
    List<String> uuids = new ArrayList<>();
    while (uuids.size() < count[0]) {
      CUdevice device = new CUdevice();
      check("cuDeviceGet", () -> JCudaDriver.cuDeviceGet(device, uuids.size()));
      CUuuid uuid = new CUuuid();
      check("cuDeviceGetUuid", () -> JCudaDriver.cuDeviceGetUuid(uuid, device));
      ByteBuffer bytes = ByteBuffer.wrap(uuid.bytes);
      uuids.add("GPU-" + new UUID(bytes.getLong(), bytes.getLong()));
    }
    return uuids;
  }

  @Override
  public String describe() {
    return description;
  }

  @Override
  public int version() {
    return version;
  }

  @Override
  public String pciAddress() {
    return pciAddress;
  }

  @Override
  public long freeBytes() throws MemoryException {
    long[] free = new long[1];
    call("cuMemGetInfo", () -> JCudaDriver.cuMemGetInfo(free, new long[1]));
    return free[0];
  }

  @Override
  public long allocateDevice(long bytes) throws MemoryException {
    Address address = new Address();
    call("cuMemAlloc", () -> JCudaDriver.cuMemAlloc(address, bytes));
    return address.value();
  }

  @Override
  public long allocateManaged(long bytes) throws MemoryException {
    Address address = new Address();
    int flags = CUmemAttach_flags.CU_MEM_ATTACH_GLOBAL;
    call("cuMemAllocManaged", () -> JCudaDriver.cuMemAllocManaged(address, bytes, flags));
    return address.value();
  }

  @Override
  public void free(long address) throws MemoryException {
    call("cuMemFree", () -> JCudaDriver.cuMemFree(pointer(address)));
  }

  @Override
  public boolean isGpuMemory(long address) throws MemoryException {
    int[] result = new int[1];
    inContext(
        () -> {
          try {
            result[0] =
                JCudaDriver.cuMemGetAddressRange(new CUdeviceptr(), new long[1], pointer(address));
          } catch (jcuda.CudaException e) {
            result[0] = CUresult.CUDA_ERROR_NOT_FOUND;
          }
        });
    return result[0] == CUresult.CUDA_SUCCESS;
  }

  @Override
  public void pin(long address, long bytes) throws MemoryException {
    // JCuda needs a pointer that is backed by a buffer, but ignores the buffer's length.
    Pointer host = Pointer.to(RawMemory.view(address, 1));
    call("cuMemHostRegister", () -> JCudaDriver.cuMemHostRegister(host, bytes, 0));
  }

  @Override
  public void unpin(long address) throws MemoryException {
    Pointer host = Pointer.to(RawMemory.view(address, 1));
    call("cuMemHostUnregister", () -> JCudaDriver.cuMemHostUnregister(host));
  }

  /** Uses the per-thread stream, so that tasks do not queue behind each other's copies. */
  @Override
  public void startCopy(long from, long to, long bytes) throws MemoryException {
    CUstream own = JCudaDriver.CU_STREAM_PER_THREAD;
    call("cuMemcpyAsync", () -> JCudaDriver.cuMemcpyAsync(pointer(to), pointer(from), bytes, own));
  }

  @Override
  public void awaitCopies() throws MemoryException {
    call(
        "cuStreamSynchronize",
        () -> JCudaDriver.cuStreamSynchronize(JCudaDriver.CU_STREAM_PER_THREAD));
  }

  @Override
  public void awaitStream(long stream) throws MemoryException {
    CUstream handle;
    try {
      // JCuda has no public constructor for a stream that other code has created.
      Constructor<CUstream> byHandle = CUstream.class.getDeclaredConstructor(long.class);
      byHandle.setAccessible(true);
      handle = byHandle.newInstance(stream);
    } catch (ReflectiveOperationException anotherJCuda) {
      awaitAll();
      return;
    }
    call("cuStreamSynchronize", () -> JCudaDriver.cuStreamSynchronize(handle));
  }

  @Override
  public void awaitAll() throws MemoryException {
    call("cuCtxSynchronize", JCudaDriver::cuCtxSynchronize);
  }

  @Override
  public void inContext(MemoryBackend.Call call) throws MemoryException {
    check("cuCtxPushCurrent", () -> JCudaDriver.cuCtxPushCurrent(context));
    try {
      call.run();
    } finally {
      JCudaDriver.cuCtxPopCurrent(new CUcontext());
    }
  }

  private void call(String name, IntSupplier function) throws MemoryException {
    inContext(() -> check(name, function));
  }

  /** JCuda returns an error code, or throws if other code in this JVM has enabled exceptions. */
  private static void check(String name, IntSupplier function) throws MemoryException {
    int result;
    try {
      result = function.getAsInt();
    } catch (jcuda.CudaException e) {
      throw new MemoryException(name + " failed with " + e.getMessage(), e);
    }
    if (result != CUresult.CUDA_SUCCESS) {
      throw new MemoryException(name + " failed with " + CUresult.stringFor(result));
    }
  }

  private static CUdeviceptr pointer(long address) {
    return new CUdeviceptr().withByteOffset(address);
  }

  /** JCuda shows a pointer's value only to subclasses. */
  private static final class Address extends CUdeviceptr {
    long value() {
      return getNativePointer();
    }
  }
}
