package dev.faro.shuffle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import dev.faro.memory.Extent;
import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Pool;
import dev.faro.memory.Slab;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.metrics.LogOnce;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutputRegistrarTest {
  private static final int MIB = 1 << 20;

  private final LogOnce log = new LogOnce();

  @Test
  void slabsPastTheLockedMemoryLimitHoldOutputUnregistered() {
    List<Slab> registered = new ArrayList<>();

    fillFourSlabs(new OutputRegistrar(registered::add, 2 * MIB, log));

    assertThat(registered).hasSize(2);
    assertThat(log.warnings()).singleElement(STRING).contains("leaves 2 MiB", "ulimit -l");
  }

  @Test
  void aSlabThatTheCardRefusesIsKept() {
    SlabRegistrar refusing =
        slab -> {
          throw new MemoryException("BAR1 is too small");
        };

    fillFourSlabs(new OutputRegistrar(refusing, Long.MAX_VALUE, log));

    assertThat(log.warnings()).singleElement(STRING).contains("staging buffer", "BAR1");
  }

  private static void fillFourSlabs(SlabRegistrar registrar) {
    try (Pool pool = new Pool(new HostMemory(), 4 * MIB, MIB, registrar, failure -> {})) {
      List<Extent> extents = Stream.generate(() -> pool.tryAllocate(MIB)).limit(4).toList();
      assertThat(extents).doesNotContainNull();
      extents.forEach(Extent::close);
    }
  }
}
