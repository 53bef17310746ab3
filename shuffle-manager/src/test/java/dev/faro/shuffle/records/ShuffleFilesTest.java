package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.DirectoryEntry;
import dev.faro.shuffle.protocol.Encryption;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.storage.MapOutputWriter;
import dev.faro.shuffle.storage.ReadLease;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.spark.SparkConf;
import org.apache.spark.network.shuffle.ShuffleIndexInformation;
import org.junit.jupiter.api.Test;

/** A map's output in the files that Spark serves and migrates. */
class ShuffleFilesTest {
  private static final int MIB = 1 << 20;
  private static final SparkConf SERVICE =
      new SparkConf(false).set("spark.shuffle.service.enabled", "true");

  @Property(seed = "31", tries = 30)
  void aReaderCanChangeFromTheStoreToTheFilesAtAnyCursor(
      @ForAll @IntRange(min = 1, max = 20) int partitions,
      @ForAll @IntRange(min = 32, max = 2048) int writeBufferKib,
      @ForAll @IntRange(max = 4) int poolMib,
      @ForAll @IntRange(max = 3000) int outputKib,
      @ForAll boolean service,
      @ForAll boolean encrypted)
      throws IOException {
    Encryption encryption = encrypted ? new Encryption(new byte[16]) : null;
    SparkConf conf = service ? SERVICE : new SparkConf(false);
    try (TestStore test =
        new TestStore((long) poolMib * MIB, conf, SlabRegistrar.NONE, encryption)) {
      TestStore.Written written =
          test.write(0, partitions, writeBufferKib << 10, outputKib << 10, 1000, 1);
      test.store.read(0).writeFiles(0);

      for (int partition = 0; partition < partitions; partition++) {
        ByteArrayOutputStream block = new ByteArrayOutputStream();
        try (ReadLease first = new ReadLease(Frame.MAX_BYTES)) {
          long cursor =
              test.store
                  .read(0)
                  .lease(new FrameRange(0, Cursor.of(partition, 0), partition + 1), false, first);
          block.writeBytes(TestStore.payloads(first));
          if (cursor != Cursor.END) {
            block.writeBytes(fromFiles(test, partitions, cursor, encryption));
          }
        }
        assertThat(block.toByteArray()).isEqualTo(written.blocks().get(partition));
        assertThat(fromFiles(test, partitions, Cursor.of(partition, 0), encryption))
            .isEqualTo(written.blocks().get(partition));
      }
    }
  }

  @Property(seed = "34", tries = 30)
  void everyPlainBlockIdHasANegativeLength(
      @ForAll @IntRange(min = 1, max = 40) int partitions, @ForAll @IntRange(max = 600) int kib)
      throws IOException {
    try (TestStore test = new TestStore(MIB, SERVICE)) {
      test.write(0, partitions, MIB, kib << 10, 100_000, 1);

      var index = new ShuffleIndexInformation(test.folder.resolve("0_0.index").toString());
      for (int start = 0; start < partitions; start++) {
        for (int end = start + 1; end <= partitions; end++) {
          assertThat(index.getIndex(start, end).getLength()).isNegative();
        }
      }
    }
  }

  @Test
  void outputWithFilesIsEvictedWithoutARewriteAndOutlivesTheStore() throws IOException {
    try (TestStore test = new TestStore(2 * MIB, SERVICE)) {
      TestStore.Written older = test.write(0, 4, MIB, 3 * MIB / 2, 100, 1);
      test.write(1, 4, MIB, 3 * MIB / 2, 100, 2);

      assertThat(test.folder.toFile().list())
          .containsExactlyInAnyOrder("0_0.data", "0_0.index", "1_0.data", "1_0.index");
      test.assertHolds(0, older);
      test.store.close();
      assertThat(fromFiles(test, 4, Cursor.of(2, 0), null)).isEqualTo(older.blocks().get(2));
      List.of(0, 1).forEach(id -> new FolderShuffleFiles(test.folder).remove(id, 0));
    }
  }

  @Test
  void migrationLeavesNoSecondCopyOnDisk() throws IOException {
    try (TestStore test = new TestStore(MIB, new SparkConf(false))) {
      TestStore.Written written = test.write(0, 4, MIB, 4 * MIB, 100, 1);
      assertThat(test.folder).isNotEmptyDirectory();

      test.store.read(0).writeFiles(0);

      assertThat(test.folder.toFile().list()).containsExactlyInAnyOrder("0_0.data", "0_0.index");
      test.assertHolds(0, written);
    }
  }

  @Property(seed = "33", tries = 20)
  void outputMayBeEvictedWhileItMigrates(@ForAll long seed) throws IOException {
    try (TestStore test = new TestStore(4 * MIB, new SparkConf(false))) {
      TestStore.Written older = test.write(0, 4, MIB / 2, 5 * MIB, 100, seed);
      FutureTask<?> eviction = new FutureTask<>(() -> test.write(1, 4, MIB, 4 * MIB, 10_000, 2));
      new Thread(eviction).start();

      test.store.read(0).writeFiles(0);

      assertThat(eviction).succeedsWithin(Duration.ofMinutes(1));
      test.assertHolds(0, older);
    }
  }

  @Test
  void aMapThatEndsAfterItsExecutorFailsAndSparesTheOthersFiles() throws IOException {
    try (TestStore test = new TestStore(2 * MIB, SERVICE)) {
      test.write(0, 4, MIB, 1000, 100, 1);
      try (MapOutputWriter late = test.store.newOutput(0, 1, 4)) {
        test.store.close();

        assertThatThrownBy(() -> late.publish(0)).hasMessageContaining("stopped");
      }

      assertThat(test.folder.toFile().list()).containsExactlyInAnyOrder("0_0.data", "0_0.index");
      new FolderShuffleFiles(test.folder).remove(0, 0);
    }
  }

  @Test
  void aMapWhoseFilesCannotBeWrittenFailsAndKeepsNothing() throws IOException {
    try (TestStore test = new TestStore(2 * MIB, SERVICE)) {
      Files.delete(test.folder);
      assertThatThrownBy(() -> test.write(0, 4, MIB, MIB, 100, 1)).isInstanceOf(IOException.class);
      assertThat(test.pool.usedBytes()).isZero();
      Files.createDirectory(test.folder);
    }
  }

  @Property(seed = "32", tries = 200)
  void aDirectoryThatIsDamagedOrCutShortIsRefused(@ForAll @IntRange(max = 3 * 29 * 8 - 1) int bit)
      throws IOException {
    ByteBuffer lines = ByteBuffer.allocate(3 * DirectoryEntry.encodedBytes(0));
    for (int segment = 0; segment < 3; segment++) {
      new DirectoryEntry(
              Cursor.of(7, segment), segment == 2, 9 + segment, 100L * segment, 100, new byte[0])
          .writeTo(lines);
    }
    byte[] bytes = lines.array();
    assertThat(DirectoryEntry.readAll(ByteBuffer.wrap(bytes), 0)).hasSize(3);

    byte[] cut = Arrays.copyOf(bytes, Math.max(1, bit / 8));
    bytes[bit / 8] ^= (byte) (1 << bit % 8);
    for (byte[] bad : List.of(cut, bytes)) {
      assertThatThrownBy(() -> DirectoryEntry.readAll(ByteBuffer.wrap(bad), 0))
          .isInstanceOf(ProtocolException.class);
    }
  }

  /** Returns the rest of the cursor's block. */
  private static byte[] fromFiles(
      TestStore test, int partitions, long cursor, Encryption encryption) throws IOException {
    FolderShuffleFiles shuffleFiles = new FolderShuffleFiles(test.folder);
    int entry = DirectoryEntry.directorySlot(Cursor.partition(cursor), partitions);
    ByteArrayOutputStream rest = new ByteArrayOutputStream();
    for (DirectoryEntry segment :
        DirectoryEntry.readAll(
            shuffleFiles.entries(0, entry, entry + 1),
            encryption == null ? 0 : Encryption.NONCE_BYTES)) {
      try (Scratch buffer = new Scratch(segment.length())) {
        ByteBuffer stored = shuffleFiles.entries(0, segment.slot(), segment.slot() + 1);
        ByteBuffer plain = RawMemory.view(buffer.address(), segment.length());
        if (encryption == null) {
          plain.put(stored);
        } else {
          encryption.streamOf(segment.nonce()).apply(segment.offset(), stored, plain);
        }
        if (segment.cursor() >= cursor) {
          rest.writeBytes(TestStore.payloads(buffer.address(), segment.length()));
        }
      }
    }
    return rest.toByteArray();
  }
}
