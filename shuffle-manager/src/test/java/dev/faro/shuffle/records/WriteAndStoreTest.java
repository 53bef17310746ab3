package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.MemoryException;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.storage.ReadLease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

class WriteAndStoreTest {
  private static final int MIB = 1 << 20;
  private static final SparkConf DEFAULTS = new SparkConf(false);

  @Property(seed = "12", tries = 60)
  void everyBlockComesBackWhateverTheSizes(
      @ForAll @IntRange(min = 1, max = 300) int partitions,
      @ForAll @IntRange(min = 32, max = 2048) int writeBufferKib,
      @ForAll @IntRange(max = 4) int poolMib,
      @ForAll @IntRange(max = 3000) int outputKib,
      @ForAll @IntRange(min = 4, max = 20) int recordBits,
      @ForAll @IntRange(max = 2) int codec,
      @ForAll boolean compressInMemory,
      @ForAll boolean service,
      @ForAll boolean encrypted)
      throws IOException {
    SparkConf conf =
        new SparkConf(false)
            .set(TestStore.COMPRESS_IN_MEMORY, String.valueOf(compressInMemory))
            .set("spark.shuffle.service.enabled", String.valueOf(service))
            .set("spark.io.compression.codec", List.of("lz4", "zstd", "snappy").get(codec));
    try (TestStore test =
        new TestStore(
            (long) poolMib * MIB,
            conf,
            SlabRegistrar.NONE,
            encrypted ? new Encryption(new byte[16]) : null)) {
      TestStore.Written first =
          test.write(0, partitions, writeBufferKib << 10, outputKib << 10, 1 << recordBits, 1);
      TestStore.Written second =
          test.write(1, partitions, writeBufferKib << 10, outputKib << 10, 1 << recordBits, 2);

      test.assertHolds(0, first);
      test.assertHolds(1, second);
      for (int partition = 0; partition < partitions; partition++) {
        assertThat(first.summary().sizes()[partition] == 0)
            .isEqualTo(first.blocks().get(partition).length == 0);
      }
    }
  }

  @Test
  void anOlderShuffleGivesWayToANewer() throws IOException {
    try (TestStore test = new TestStore(2 * MIB, DEFAULTS)) {
      TestStore.Written older = test.write(0, 4, MIB, 3 * MIB / 2, 100, 1);
      long writtenToDisk = Counter.snapshot().get("write.bytes.disk");

      test.write(1, 4, MIB, 3 * MIB / 2, 100, 2);

      assertThat(Counter.snapshot()).containsEntry("write.bytes.disk", writtenToDisk);
      assertThat(test.folder).isNotEmptyDirectory();
      test.assertHolds(0, older);
    }
  }

  @Test
  void leasedBytesOutliveTheirShuffleAndAreNotReused() throws IOException {
    try (TestStore test = new TestStore(MIB, DEFAULTS);
        ReadLease lease = new ReadLease(MIB)) {
      TestStore.Written removed = test.write(0, 1, MIB, MIB / 2, 100, 1);
      test.store.read(0).lease(new FrameRange(0, Cursor.of(0, 0), 1), false, lease);

      test.store.remove(0);
      test.write(1, 1, MIB, 2 * MIB, 100, 2);

      assertThat(TestStore.payloads(lease)).isEqualTo(removed.blocks().get(0));
      assertThat(test.store.read(0).lease(new FrameRange(0, Cursor.of(0, 0), 1), false, lease))
          .isEqualTo(Cursor.MISSING);
    }
  }

  @Test
  void manySmallSegmentsAreMergedSoThatABlockIsOneRead() throws IOException {
    try (TestStore test = new TestStore(0, DEFAULTS);
        ReadLease block = new ReadLease(MIB)) {
      test.write(0, 200, 64 << 10, 2 * MIB, 100, 1);

      test.store.read(0).lease(new FrameRange(0, Cursor.of(17, 0), 18), false, block);

      assertThat(block.slices()).hasSize(1);
    }
  }

  @Test
  void aRepeatedMapIdKeepsTheFirstOutputAndItsSummary() throws IOException {
    try (TestStore test =
        new TestStore(MIB, new SparkConf(false).set("spark.shuffle.useOldFetchProtocol", "true"))) {
      TestStore.Written first = test.write(0, 3, MIB, 1000, 100, 1);

      assertThat(test.write(0, 3, MIB, 5000, 100, 2).summary()).isSameAs(first.summary());
      test.assertHolds(0, first);
    }
  }

  @Test
  void aDiskThatRefusesFailsTheWriteWithACureAndKeepsOlderOutput() throws IOException {
    try (TestStore test = new TestStore(MIB, DEFAULTS)) {
      TestStore.Written older = test.write(0, 4, MIB, MIB / 2, 100, 1);
      Files.delete(test.folder);

      assertThatThrownBy(() -> test.write(1, 4, MIB, 2 * MIB, 100, 2))
          .isInstanceOf(IOException.class)
          .hasMessageContaining("local directories");

      test.assertHolds(0, older);
      Files.createDirectory(test.folder);
    }
  }

  @Test
  void outputGoesToPrivateFilesWhenNoSlabCanBeHad() throws IOException {
    SlabRegistrar refusing =
        slab -> {
          throw new MemoryException("the locked-memory limit is reached");
        };
    try (TestStore test = new TestStore(8 * MIB, DEFAULTS, refusing, null)) {
      test.assertHolds(0, test.write(0, 4, MIB, MIB, 100, 1));

      assertThat(test.folder.toFile().listFiles())
          .isNotEmpty()
          .allSatisfy(
              file ->
                  assertThat(
                          PosixFilePermissions.toString(
                              Files.getPosixFilePermissions(file.toPath())))
                      .isEqualTo("rw-------"));
    }
  }
}
