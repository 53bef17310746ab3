package dev.faro.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class HostMemoryTest {
  private static final int BYTES = 2 << 20;

  @Test
  @EnabledOnOs(OS.LINUX)
  void freeReturnsPagesToKernel() throws IOException {
    HostMemory memory = new HostMemory();
    // After this, glibc takes smaller blocks from its heaps, and trims those only from the top.
    memory.free(memory.allocate(8 * BYTES));
    byte[] bytes = new byte[BYTES];
    List<Long> blocks = new ArrayList<>();
    for (int i = 0; i < 64; i++) {
      blocks.add(memory.allocate(BYTES));
      RawMemory.copy(bytes, 0, blocks.get(i), BYTES);
    }
    long before = residentBytes();

    for (int i = 0; i < blocks.size(); i += 2) {
      memory.free(blocks.get(i));
    }

    assertThat(before - residentBytes()).isGreaterThan(24L * BYTES);
    for (int i = 1; i < blocks.size(); i += 2) {
      memory.free(blocks.get(i));
    }
  }

  private static long residentBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }
}
