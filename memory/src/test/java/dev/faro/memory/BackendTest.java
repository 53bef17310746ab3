package dev.faro.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Each kind of memory returns the bytes that were written to it. */
class BackendTest {
  private static final int BYTES = 1 << 20;
  @TempDir Path scratch;

  @Test
  void host() throws MemoryException {
    roundTrip(new HostMemory());
  }

  @Test
  void fakeDevice() throws MemoryException {
    roundTrip(new GpuMemory(new FakeGpu(2L * BYTES), MemoryKind.DEVICE));
  }

  @Test
  void device() throws MemoryException {
    CudaDriver gpu;
    try {
      gpu = JCudaGpu.open(0, scratch);
    } catch (MemoryException e) {
      gpu = abort("No GPU: " + e.getMessage());
    }
    roundTrip(new GpuMemory(gpu, MemoryKind.DEVICE));
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.managed",
      matches = "true",
      disabledReason = "Managed memory can hang a shared GPU; opt in with -Dfaro.managed=true")
  void managed() throws MemoryException {
    roundTrip(new GpuMemory(JCudaGpu.open(0, scratch), MemoryKind.MANAGED));
  }

  private static void roundTrip(MemoryBackend backend) throws MemoryException {
    byte[] written = new byte[BYTES];
    new Random(1).nextBytes(written);
    byte[] read = new byte[BYTES];
    long host = RawMemory.allocate(2L * BYTES);
    try (Pool pool = new Pool(backend, 2L * BYTES, 2L * BYTES, SlabRegistrar.NONE, e -> {});
        Extent extent = pool.tryAllocate(BYTES + 64)) {
      RawMemory.copy(written, 0, host, BYTES);
      extent.write(host, 7, BYTES);
      extent.read(7, host + BYTES, BYTES);
      RawMemory.view(host + BYTES, BYTES).get(read);

      assertThatThrownBy(() -> extent.read(65, host, BYTES))
          .isInstanceOf(IndexOutOfBoundsException.class);
    } finally {
      RawMemory.free(host);
    }
    assertThat(read).isEqualTo(written);
  }

  @Test
  void pinsWhenPossible() throws MemoryException {
    FakeGpu gpu = new FakeGpu(4096);
    MemoryBackend memory = new PinnedMemory(gpu);

    long small = memory.allocate(4096);
    long large = memory.allocate(8192);

    assertThat(gpu.kinds).containsOnlyKeys(small);
    memory.free(small);
    memory.free(large);
    assertThat(gpu.kinds).isEmpty();
  }

  @Test
  void reportsMissingDriver() {
    assumeTrue(
        catchThrowable(() -> NativeLibrary.getInstance("libcuda.so.1")) != null,
        "this machine has an NVIDIA driver");
    for (int time = 0; time < 2; time++) {
      assertThatThrownBy(() -> JCudaGpu.open(0, scratch))
          .hasMessage("no NVIDIA driver is installed (libcuda.so.1 does not load)");
    }
  }
}
