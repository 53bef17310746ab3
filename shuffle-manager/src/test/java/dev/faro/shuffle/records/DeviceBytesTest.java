package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.Extent;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.storage.DeferredGpu;
import dev.faro.shuffle.storage.DeviceBuffer;
import dev.faro.shuffle.storage.MapOutputWriter;
import dev.faro.shuffle.storage.ReadLease;
import java.io.IOException;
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
class DeviceBytesTest {
  private static final int MIB = 1 << 20;
  private static final SparkConf DEFAULTS = new SparkConf(false);

  @Property(seed = "5", tries = 60)
  void anyPartComesBackFromMemoryOrDisk(
      @ForAll @IntRange(max = 3) int poolMib,
      @ForAll @IntRange(min = 1, max = 3 * MIB) int length,
      @ForAll long seed)
      throws IOException {
    try (TestStore test = new TestStore((long) poolMib * MIB, DEFAULTS)) {
      Random random = new Random(seed);
      byte[] bytes = new byte[length];
      random.nextBytes(bytes);
      ByteRange block = store(test, 0, bytes);
      int from = random.nextInt(length);
      int to = from + 1 + random.nextInt(length - from);

      assertThat(read(test, block.part(from, to - from)))
          .isEqualTo(Arrays.copyOfRange(bytes, from, to));
      store(test, 1, new byte[2 * MIB]);
      assertThat(read(test, block)).as("after making room").isEqualTo(bytes);
      assertThat(test.log.warnings()).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, MIB})
  void aFlippedBitIsRefusedAndReportedOnce(int poolBytes) throws IOException {
    try (TestStore test = new TestStore(poolBytes, DEFAULTS)) {
      ByteRange block = store(test, 0, new byte[200_000]);
      flipABit(test, block);

      for (int i = 0; i < 2; i++) {
        assertThatThrownBy(() -> read(test, block)).hasMessageContaining("fails its checksum");
      }
      assertThat(test.log.warnings()).singleElement().asString().contains("cannot read back");
    }
  }

  @Test
  void corruptBytesAreDroppedRatherThanMovedUnderANewChecksum() throws IOException {
    try (TestStore test = new TestStore(MIB, DEFAULTS)) {
      ByteRange block = store(test, 0, new byte[MIB]);
      flipABit(test, block);

      store(test, 1, new byte[MIB]);

      try (ReadLease lease = new ReadLease(Long.MAX_VALUE)) {
        assertThat(test.store.read(0).lease(block, false, lease)).isEqualTo(Cursor.MISSING);
      }
      assertThat(test.log.warnings()).singleElement().asString().contains("cannot read back");
    }
  }

  private static ByteRange store(TestStore test, int shuffleId, byte[] bytes) throws IOException {
    try (MapOutputWriter output = test.store.newOutput(shuffleId, 0, 1);
        Scratch source = new Scratch(bytes.length)) {
      RawMemory.copy(bytes, 0, source.address(), bytes.length);
      DeviceBuffer memory = DeviceBuffer.ofCaller(source.address(), null);
      long position =
          output.addDeviceBytes(0, memory, source.address(), bytes.length, DeferredGpu.create());
      output.publish(0);
      return new ByteRange(0, position, bytes.length);
    }
  }

  private static byte[] read(TestStore test, ByteRange range) throws IOException {
    byte[] bytes = new byte[(int) range.length()];
    try (ReadLease lease = new ReadLease(Long.MAX_VALUE);
        Scratch target = new Scratch(bytes.length)) {
      assertThat(test.store.read(0).lease(range, false, lease)).isEqualTo(Cursor.END);
      lease.copyTo(target.address());
      RawMemory.copy(target.address(), bytes, 0, bytes.length);
    }
    return bytes;
  }

  /** For a block of zeros. */
  private static void flipABit(TestStore test, ByteRange block) throws IOException {
    int at = 100_000;
    try (ReadLease lease = new ReadLease(Long.MAX_VALUE);
        Stream<Path> files = Files.list(test.folder)) {
      assertThat(test.store.read(0).lease(block, false, lease)).isEqualTo(Cursor.END);
      Extent extent = lease.slices().get(0).extent();
      if (extent != null) {
        RawMemory.view(extent.address() + at, 1).put((byte) 1);
      } else {
        Path file = files.findFirst().orElseThrow();
        Files.write(file, ByteBuffer.wrap(Files.readAllBytes(file)).put(at, (byte) 1).array());
      }
    }
  }
}
