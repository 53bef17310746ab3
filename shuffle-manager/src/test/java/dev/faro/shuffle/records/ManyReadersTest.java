package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.RawMemory;
import dev.faro.shuffle.client.TestShuffle;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.storage.ReadLease;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.apache.spark.executor.ShuffleReadMetrics;
import org.junit.jupiter.api.Test;

/** However many readers a task has open, few hold memory, and each gives its records in order. */
class ManyReadersTest {
  private static final int MIB = 1 << 20;
  private static final int MOST_LEASES = 4;
  private static final long MOST_BYTES_PAST_CAP = 8 * MIB;

  /** A reader, and the records that it has yet to give. */
  private record Reader(TestRecords format, RecordIterator records, Deque<byte[]> expected) {
    /** Checks up to so many records, and returns whether there are more. */
    boolean check(int count) {
      for (int i = 0; i < count && !expected.isEmpty(); i++) {
        if (!records.hasNext() || !Arrays.equals(format.next(records), expected.remove())) {
          throw new AssertionError("A wrong record, " + expected.size() + " before the end");
        }
      }
      if (expected.isEmpty()) {
        assertThat(records.hasNext()).isFalse();
      }
      return !expected.isEmpty();
    }
  }

  /** The records of a shuffle, by map and partition. */
  private static final class Data {
    private final List<List<List<byte[]>>> maps = new ArrayList<>();
    private final TestShuffle shuffle;
    private final TestRecords format;
    long recordsOpened;
    long blocksOpened;
    long bytesOpened;

    Data(TestShuffle shuffle, TestRecords format) {
      this.shuffle = shuffle;
      this.format = format;
    }

    Data add(List<List<byte[]>> blocks, int passes) throws IOException {
      shuffle.write(blocks.stream().map(format::block).toList(), passes);
      maps.add(blocks);
      return this;
    }

    Reader open(int start, int end) {
      Deque<byte[]> expected = new ArrayDeque<>();
      for (List<List<byte[]>> map : maps) {
        for (List<byte[]> block : map.subList(start, end)) {
          expected.addAll(block);
          blocksOpened += block.isEmpty() ? 0 : 1;
          bytesOpened += format.block(block).length;
        }
      }
      recordsOpened += expected.size();
      return new Reader(format, format.open(shuffle, start, end), expected);
    }
  }

  private static List<byte[]> block(SplittableRandom random, int bytes, int recordWords) {
    return Stream.generate(() -> TestRecords.record(random, recordWords))
        .limit(bytes / (8L * recordWords))
        .toList();
  }

  /** One block of 1000-byte rows. */
  private static Data oneBlock(TestShuffle shuffle, int bytes) throws IOException {
    return new Data(shuffle, TestRecords.ROWS)
        .add(List.of(block(new SplittableRandom(1), bytes, 125)), 1);
  }

  /**
   * Blocks are empty, tiny or larger than a fetch, in memory or on disk, and written in one pass or
   * in so many that their frames share segments. Meanwhile later shuffles move them to disk.
   */
  @Property(seed = "13", tries = 25, shrinking = ShrinkingMode.OFF)
  void interleavedReadersGiveTheirRecordsInOrder(@ForAll long seed, @ForAll TestRecords format)
      throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    long receiveBytes = random.nextInt(2) * 8L * MIB;
    try (TestShuffle shuffle = new TestShuffle(random.nextInt(3) * 6L * MIB, receiveBytes)) {
      Data data = new Data(shuffle, format);
      int partitions = 1 + random.nextInt(6);
      for (int maps = 1 + random.nextInt(4); maps > 0; maps--) {
        List<List<byte[]>> blocks = new ArrayList<>();
        for (int partition = 0; partition < partitions; partition++) {
          int bytes = random.nextInt(1 << random.nextInt(8, 24));
          blocks.add(block(random, bytes, 1 + random.nextInt(1 + bytes / 40) % 50_000));
        }
        data.add(blocks, random.nextBoolean() ? 1 : 1 + random.nextInt(60));
      }
      List<Reader> readers = new ArrayList<>();
      for (int count = random.nextInt(5, 14); count > 0; count--) {
        int start = random.nextInt(partitions);
        readers.add(data.open(start, random.nextInt(start, partitions) + 1));
      }

      for (int step = 1; !readers.isEmpty(); step++) {
        int index = random.nextInt(readers.size());
        if (!readers.get(index).check(1 << random.nextInt(5))) {
          readers.remove(index);
        }
        if (step % 10 == 0 && step <= 50) {
          shuffle.writeLaterShuffle(step, 2 * MIB);
        }
        assertThat(shuffle.leases()).isLessThanOrEqualTo(MOST_LEASES);
        assertThat(shuffle.receive.usedBytes())
            .isLessThanOrEqualTo(receiveBytes + MOST_BYTES_PAST_CAP);
      }

      ShuffleReadMetrics metrics = shuffle.context.taskMetrics().shuffleReadMetrics();
      assertThat(metrics.recordsRead()).isEqualTo(data.recordsOpened);
      assertThat(metrics.localBlocksFetched()).isEqualTo(data.blocksOpened);
      assertThat(metrics.localBytesRead()).isEqualTo(data.bytesOpened);
    }
  }

  @Test
  void fourReadersFetchNothingTwice() throws IOException {
    assertThat(bytesFetchedPerByteRead(4)).isBetween(1.0, 1.01);
  }

  /** A merge takes one record from each reader in turn, and must not cost a fetch for each. */
  @Test
  void aMergeOfManyReadersFetchesLittleTwice() throws IOException {
    assertThat(bytesFetchedPerByteRead(40)).isBetween(1.0, 3.0);
  }

  private static double bytesFetchedPerByteRead(int count) throws IOException {
    try (TestShuffle shuffle = new TestShuffle(16 * MIB, 0)) {
      Data data = oneBlock(shuffle, 6 * MIB);
      List<Reader> readers = new ArrayList<>();
      IntStream.range(0, count).forEach(i -> readers.add(data.open(0, 1)));
      long before = Counter.READ_LOCAL.value();
      while (!readers.isEmpty()) {
        readers.removeIf(reader -> !reader.check(1));
      }
      return (double) (Counter.READ_LOCAL.value() - before) / data.bytesOpened;
    }
  }

  @Test
  void readersOnOtherThreadsAreSuspendedSafely() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(3);
    // Buffers are freed as soon as their reader is suspended, so a stale address reads garbage.
    try (TestShuffle shuffle = new TestShuffle(0, 0)) {
      Data data = oneBlock(shuffle, 5 * MIB);
      List<Callable<Boolean>> merges = new ArrayList<>();
      for (int thread = 0; thread < 3; thread++) {
        List<Reader> readers = new ArrayList<>();
        IntStream.range(0, 4).forEach(i -> readers.add(data.open(0, 1)));
        merges.add(
            () -> {
              while (!readers.isEmpty()) {
                readers.removeIf(reader -> !reader.check(7));
                assertThat(shuffle.receive.usedBytes())
                    .isLessThanOrEqualTo(MOST_BYTES_PAST_CAP + 3 * 2 * MIB);
              }
              return true;
            });
      }

      for (Future<Boolean> merge : threads.invokeAll(merges)) {
        assertThat(merge.get()).isTrue();
      }
    } finally {
      threads.shutdown();
    }
  }

  @Test
  void theTaskKeepsNoReaderThatItsCodeHasDropped() throws IOException {
    try (TestShuffle shuffle = new TestShuffle(16 * MIB, 0)) {
      Data data = oneBlock(shuffle, MIB);
      List<WeakReference<Object>> parts = new ArrayList<>();
      for (int i = 0; i < 50; i++) {
        Reader reader = data.open(0, 1);
        reader.check(1);
        Collections.addAll(
            parts, new WeakReference<>(reader.records), new WeakReference<>(reader.records.stream));
      }

      System.gc();

      assertThat(parts.stream().filter(part -> part.get() != null).count()).isLessThanOrEqualTo(2);
      shuffle.endTask();
      assertThat(shuffle.context.taskMetrics().shuffleReadMetrics().recordsRead()).isEqualTo(50);
    }
  }

  @Test
  void aBitThatFlippedBeforeASuspensionStillFailsTheTask() throws IOException {
    try (TestShuffle shuffle = new TestShuffle(16 * MIB, 0)) {
      List<byte[]> block = block(new SplittableRandom(1), MIB, 125);
      Data data = new Data(shuffle, TestRecords.ROWS).add(List.of(block, block), 1);
      data.open(0, 1).check(1);
      try (ReadLease stored = new ReadLease(MIB)) {
        shuffle.store.read(0).lease(new FrameRange(0, 0, 1), false, stored);
        RawMemory.view(stored.slices().get(0).hostAddress(), 1000).put(999, (byte) 1);
      }

      IntStream.range(0, 10).forEach(i -> data.open(1, 2).check(1));

      assertThatThrownBy(shuffle::endTask).hasMessageContaining("Faro cannot vouch for shuffle");
    }
  }
}
