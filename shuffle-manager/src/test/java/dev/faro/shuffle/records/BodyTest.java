package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.storage.BodyLease;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The bytes of device blocks that have left the GPU. */
class BodyTest {
  private static final int MIB = 1 << 20;
  private static final SparkConf DEFAULTS = new SparkConf(false);
  private static final CudaDriver COPIER =
      (CudaDriver)
          Proxy.newProxyInstance(
              BodyTest.class.getClassLoader(),
              new Class<?>[] {CudaDriver.class},
              (self, method, arguments) -> {
                assertThat(method.getName()).isEqualTo("copy");
                RawMemory.copy((long) arguments[0], (long) arguments[1], (long) arguments[2]);
                return null;
              });

  @Property(seed = "5", tries = 60)
  void anyPartComesBackFromMemoryOrDisk(
      @ForAll @IntRange(max = 3) int poolMib,
      @ForAll @IntRange(min = 1, max = 3 * MIB) int length,
      @ForAll long seed)
      throws IOException {
    try (Rig rig = new Rig((long) poolMib * MIB, DEFAULTS)) {
      Random random = new Random(seed);
      byte[] bytes = new byte[length];
      random.nextBytes(bytes);
      ByteRange block = store(rig, 0, bytes);
      int from = random.nextInt(length);
      int to = from + 1 + random.nextInt(length - from);

      assertThat(read(rig, block.part(from, to - from)))
          .isEqualTo(Arrays.copyOfRange(bytes, from, to));
      store(rig, 1, new byte[2 * MIB]);
      assertThat(read(rig, block)).as("after making room").isEqualTo(bytes);
      assertThat(rig.log.warnings()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, MIB})
  void aFlippedBitIsRefusedAndReportedOnce(int poolBytes) throws IOException {
    try (Rig rig = new Rig(poolBytes, DEFAULTS)) {
      ByteRange block = store(rig, 0, new byte[200_000]);
      flipABit(rig, block);

      for (int i = 0; i < 2; i++) {
        assertThatThrownBy(() -> read(rig, block)).hasMessageContaining("fails its checksum");
      }
      assertThat(rig.log.warnings()).singleElement().asString().contains("cannot read back");
    }
  }

  @Test
  void damagedBytesAreDroppedRatherThanMovedUnderANewChecksum() throws IOException {
    try (Rig rig = new Rig(MIB, DEFAULTS)) {
      ByteRange block = store(rig, 0, new byte[MIB]);
      flipABit(rig, block);

      store(rig, 1, new byte[MIB]);

      try (BodyLease lease = new BodyLease()) {
        assertThat(rig.store.read(0).lease(block, lease)).isFalse();
      }
      assertThat(rig.log.warnings()).singleElement().asString().contains("cannot read back");
    }
  }

  private static ByteRange store(Rig rig, int shuffleId, byte[] bytes) throws IOException {
    try (MapOutputWriter output = rig.store.newOutput(shuffleId, 0, 1);
        Scratch source = new Scratch(bytes.length)) {
      RawMemory.copy(bytes, 0, source.address(), bytes.length);
      long position = output.bodies(COPIER).copy(source.address(), bytes.length);
      output.publish(0);
      return new ByteRange(0, position, bytes.length);
    }
  }

  private static byte[] read(Rig rig, ByteRange range) throws IOException {
    byte[] bytes = new byte[(int) range.length()];
    try (BodyLease lease = new BodyLease();
        Scratch target = new Scratch(bytes.length)) {
      assertThat(rig.store.read(0).lease(range, lease)).isTrue();
      lease.gather(target.address());
      RawMemory.copy(target.address(), bytes, 0, bytes.length);
    }
    return bytes;
  }

  /** For a block of zeros. */
  private static void flipABit(Rig rig, ByteRange block) throws IOException {
    int at = 100_000;
    try (BodyLease lease = new BodyLease();
        Stream<Path> files = Files.list(rig.folder)) {
      assertThat(rig.store.read(0).lease(block, lease)).isTrue();
      Extent extent = lease.parts().get(0).extent();
      if (extent != null) {
        RawMemory.view(extent.address() + at, 1).put((byte) 1);
      } else {
        Path file = files.findFirst().orElseThrow();
        Files.write(file, ByteBuffer.wrap(Files.readAllBytes(file)).put(at, (byte) 1).array());
      }
    }
  }
}
