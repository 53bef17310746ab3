package dev.faro.shuffle.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.FaroShuffleManager;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.Encryption;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spill files on real file systems that fill up. */
class DiskRegionTest {
  private static final int KIB = 1 << 10;
  private static final int LONGEST_WRITE = 32 * KIB;

  private final LogOnce log = new LogOnce();

  @Property(seed = "13", tries = 30)
  void whatFitsTheDisksTogetherComesBackAndIsDeleted(@ForAll long seed, @ForAll boolean encrypted)
      throws IOException {
    Random random = new Random(seed);
    try (SmallDisks disks = new SmallDisks()) {
      int room = 0;
      for (int disk = 0; disk < 3; disk++) {
        int free = disk == 2 ? SmallDisks.BYTES : random.nextInt(SmallDisks.BYTES);
        disks.leaveFree(disk, free);
        // A disk may be left with less than one write and one page unused.
        room += Math.max(0, free - LONGEST_WRITE - 4 * KIB);
      }
      byte[] bytes = randomBytes(random, room);
      long before = usedBytes();

      try (DiskRegion file = newFile(disks.directories, encrypted)) {
        for (int done = 0; done < room; ) {
          int length = Math.min(room - done, 1 + random.nextInt(LONGEST_WRITE));
          write(file, bytes, done, length);
          done += length;
        }

        assertThat(usedBytes() - before).isEqualTo(room);
        assertThat(bytesIn(disks)).as("no failed write takes room").isEqualTo(room);
        assertThat(read(file, 0, room)).isEqualTo(bytes);
        for (int i = 0; i < 5; i++) {
          int from = random.nextInt(room);
          int to = from + 1 + random.nextInt(room - from);
          byte[] expected = Arrays.copyOfRange(bytes, from, to);
          assertThat(read(file, from, to - from)).isEqualTo(expected);
          assertThat(transfer(file, from, to - from)).isEqualTo(expected);
        }
      }

      assertThat(disks.files()).isEmpty();
      assertThat(usedBytes()).isEqualTo(before);
    }
  }

  @Test
  void whenAllAreFullEachIsNamedAndTheWriteCanBeRepeated() throws IOException {
    byte[] bytes = randomBytes(new Random(1), 400 * KIB);
    try (SmallDisks disks = new SmallDisks();
        DiskRegion file = newFile(disks.directories, false)) {
      disks.leaveFree(1, 0);
      disks.leaveFree(2, 100 * KIB);
      write(file, bytes, 0, 200 * KIB);

      assertThatThrownBy(() -> write(file, bytes, 200 * KIB, 200 * KIB))
          .hasMessageContainingAll("/a/", "/b/", "/c/", "No space left", "local directories");
      assertThat(bytesIn(disks)).isEqualTo(200 * KIB);
      assertThat(log.warnings()).isEmpty();

      disks.leaveFree(1, SmallDisks.BYTES);
      write(file, bytes, 200 * KIB, 200 * KIB);
      assertThat(read(file, 0, bytes.length)).isEqualTo(bytes);
      assertThat(log.warnings())
          .anyMatch(line -> line.matches("Faro cannot spill to .*/a .*No space left.*"));
    }
  }

  @Test
  void filesTakeTheDirectoriesInTurn(@TempDir Path first, @TempDir Path second) throws IOException {
    SpillDirectories directories = new SpillDirectories(List.of(first, second), log);
    try (DiskRegion one = DiskRegion.newSpillFile(directories, null);
        DiskRegion other = DiskRegion.newSpillFile(directories, null)) {
      write(one, new byte[1], 0, 1);
      write(other, new byte[1], 0, 1);

      assertThat(first).isNotEmptyDirectory();
      assertThat(second).isNotEmptyDirectory();
    }
  }

  @Test
  void aKilledTaskBlamesNoDirectoryAndLeavesNoFile(@TempDir Path first, @TempDir Path second) {
    try (DiskRegion file = newFile(List.of(first, second), false)) {
      Thread.currentThread().interrupt();
      try {
        assertThatThrownBy(() -> write(file, new byte[1], 0, 1))
            .isInstanceOf(ClosedByInterruptException.class);
      } finally {
        Thread.interrupted();
      }
    }

    assertThat(log.warnings()).isEmpty();
    assertThat(first).isEmptyDirectory();
    assertThat(second).isEmptyDirectory();
  }

  private DiskRegion newFile(List<Path> directories, boolean encrypted) {
    return DiskRegion.newSpillFile(
        new SpillDirectories(directories, log),
        encrypted ? new Encryption(new byte[16]).newStream() : null);
  }

  private static byte[] randomBytes(Random random, int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return bytes;
  }

  private static long usedBytes() {
    return FaroShuffleManager.counters().get("disk.usedBytes");
  }

  private static long bytesIn(SmallDisks disks) {
    return disks.files().stream().mapToLong(file -> file.toFile().length()).sum();
  }

  private static void write(DiskRegion file, byte[] bytes, int offset, int length)
      throws IOException {
    try (Scratch buffer = new Scratch(length)) {
      RawMemory.copy(bytes, offset, buffer.address(), length);
      file.write(buffer.address(), offset, length);
    }
  }

  /** Reads in two parts that adjoin. */
  private static byte[] read(DiskRegion file, int offset, int length) throws IOException {
    try (Scratch buffer = new Scratch(length)) {
      int half = length / 2;
      file.read(
          List.of(
              new DiskFile.Read(offset, half, buffer.address()),
              new DiskFile.Read(offset + half, length - half, buffer.address() + half)));
      byte[] bytes = new byte[length];
      RawMemory.copy(buffer.address(), bytes, 0, length);
      return bytes;
    }
  }

  private static byte[] transfer(DiskRegion file, int offset, int length) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    for (int done = 0; done < length; ) {
      done += (int) file.transferTo(offset + done, length - done, Channels.newChannel(bytes));
    }
    return bytes.toByteArray();
  }
}
