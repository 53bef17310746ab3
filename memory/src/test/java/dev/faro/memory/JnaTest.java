package dev.faro.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class JnaTest {
  /** The transport module gets its JNA from this one, so no newer call compiles there either. */
  @Test
  void usesHadoopsVersion() {
    assertThat(Native.VERSION).isEqualTo("5.2.0");
  }

  @Test
  void requestsHugePages() throws IOException {
    assumeTrue(
        Files.exists(Path.of("/sys/kernel/mm/transparent_hugepage")),
        "this kernel has no transparent huge pages");
    HostMemory memory = new HostMemory();
    long address = memory.allocate(4 << 20);
    try {
      assertThat(flagsOfMappingAt(address)).contains("hg");
      assertThat(System.getProperty("jna.tmpdir")).isNull();
    } finally {
      memory.free(address);
    }
  }

  private static String[] flagsOfMappingAt(long address) throws IOException {
    boolean inside = false;
    for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
      String[] words = line.split("[- ]", -1);
      if (line.matches("\\p{XDigit}+-.*")) {
        inside =
            Long.parseUnsignedLong(words[0], 16) <= address
                && address < Long.parseUnsignedLong(words[1], 16);
      } else if (inside && line.startsWith("VmFlags:")) {
        return words;
      }
    }
    throw new AssertionError("Nothing is mapped at " + Long.toHexString(address));
  }
}
