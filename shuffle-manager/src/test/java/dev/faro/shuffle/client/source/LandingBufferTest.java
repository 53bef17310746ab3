package dev.faro.shuffle.client.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.Extent;
import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryException;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.memory.SlabRegistrar;
import dev.faro.memory.Target;
import dev.faro.transport.TransferResult.Get;
import dev.faro.transport.ucx.Link;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LandingBufferTest {
  private static final int MIB = 1 << 20;

  private final Pool pool = new Pool(new HostMemory(), 8 * MIB, MIB, SlabRegistrar.NONE, e -> {});

  @AfterEach
  void close() {
    assertThat(pool.usedBytes()).isZero();
    pool.close();
  }

  @Test
  void takesOnlySmallBlocksOutsideFarosMemory() {
    try (Extent own = pool.tryAllocate(64);
        LandingBuffer small =
            LandingBuffer.forSmallUnregistered(pool, List.of(foreign(0, 64), foreign(64, 128)))) {
      assertThat(small.extent().length()).isEqualTo(192);
      assertThat(LandingBuffer.forSmallUnregistered(pool, List.of(foreign(0, 2 * MIB)))).isNull();
      assertThat(LandingBuffer.forSmallUnregistered(pool, List.of(Target.of(own)))).isNull();
    }
  }

  @Test
  void copiesWhatLandedAcrossTheTargets() throws MemoryException {
    try (Extent memory = pool.tryAllocate(64);
        LandingBuffer landing = LandingBuffer.tryAllocate(pool, 64)) {
      write(memory, "............");
      write(landing.extent(), "abcdefgh");
      List<Target> targets =
          List.of(foreign(memory.address() + 8, 3), foreign(memory.address(), 5));

      landing.copyTo(
          targets, List.of(get(0, 2, true), get(2, 2, true), get(4, 2, false), get(6, 2, true)));

      assertThat(StandardCharsets.US_ASCII.decode(RawMemory.view(memory.address(), 12)).toString())
          .isEqualTo("d..gh...abc.");
    }
  }

  private static void write(Extent extent, String text) {
    RawMemory.view(extent.address(), text.length()).put(text.getBytes(StandardCharsets.US_ASCII));
  }

  private static Get get(long offset, int length, boolean onDevice) {
    return new Get(offset, length, onDevice, Link.RDMA);
  }

  private static Target foreign(long address, long length) {
    return new Target(MemoryKind.DEVICE, address, length, null);
  }
}
