package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.transport.Options;
import dev.faro.transport.RdmaOptions;
import dev.faro.transport.Transport;
import dev.faro.transport.library.LibraryChoice;
import dev.faro.transport.library.UcxLibrary;
import dev.faro.transport.library.UcxUnavailableException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

/** Reads from a peer by UCX, with both ends in this JVM and no network. */
class UcxFetchTest {
  private static final int MIB = 1 << 20;

  private static Transport startUcx() {
    try {
      Path scratch = Path.of(System.getProperty("java.io.tmpdir"));
      return Transport.start(
          UcxLibrary.load(LibraryChoice.AUTO, List.of(scratch), false),
          new Options(
              "test", null, null, null, false, 0, RdmaOptions.ANY_CARD, Duration.ofMinutes(1)));
    } catch (UcxUnavailableException e) {
      assumeTrue(Boolean.getBoolean("ucx.required"), e.getMessage());
      throw new AssertionError(e);
    }
  }

  private static TestShuffle remote(long receiveBytes) throws IOException {
    return remote(receiveBytes, "host");
  }

  private static TestShuffle remote(long receiveBytes, String readerHost) throws IOException {
    return new TestShuffle(24 * MIB, receiveBytes, startUcx(), startUcx(), readerHost);
  }

  @Property(seed = "16", tries = 20, shrinking = ShrinkingMode.OFF)
  void deliversEachBlockWholeAndOnceWhereverItIsSuspended(@ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    long receiveBytes = random.nextInt(4) * 5L * MIB;
    long fromPeer = Counter.READ_UCX.value();
    try (TestShuffle shuffle = remote(receiveBytes, random.nextBoolean() ? "host" : "other")) {
      List<String> written = new ArrayList<>();
      long bytes = 0;
      for (int map = 0; map < 5; map++) {
        List<byte[]> blocks =
            Stream.generate(() -> new byte[1 + random.nextInt(7 * MIB)])
                .map(block -> random.nextBoolean() ? block : new byte[1 + block.length / 1000])
                .limit(3)
                .toList();
        shuffle.write(blocks, random.nextBoolean() ? 1 : 1 + random.nextInt(60));
        for (int partition = 0; partition < blocks.size(); partition++) {
          written.add(describe(map, partition, blocks.get(partition).length));
          bytes += blocks.get(partition).length;
        }
      }

      List<String> read = new ArrayList<>();
      try (FetchScheduler scheduler = shuffle.scheduler(shuffle.task(), 0, 3)) {
        scheduler.readAhead();
        Blocks blocks = new Blocks(read);
        for (FrameIterator frames; (frames = scheduler.next()) != null; ) {
          assertThat(shuffle.receive.usedBytes()).isLessThanOrEqualTo(receiveBytes + 2 * MIB);
          boolean suspends = random.nextInt(4) == 0;
          int count = suspends && random.nextBoolean() ? random.nextInt(20) : Integer.MAX_VALUE;
          for (; count > 0 && frames.hasNext(); count--) {
            blocks.add(frames.next());
          }
          if (suspends) {
            assertThat(scheduler.suspend(frames.hasNext() ? frames.peek() : 0)).isTrue();
          }
        }
      }

      assertThat(read).containsExactlyInAnyOrderElementsOf(written);
      shuffle.context.taskMetrics().mergeShuffleReadMetrics();
      var metrics = shuffle.context.taskMetrics().shuffleReadMetrics();
      assertThat(metrics.remoteBlocksFetched()).isEqualTo(written.size());
      assertThat(metrics.remoteBytesRead()).isEqualTo(bytes);
      assertThat(Counter.READ_UCX.value()).isGreaterThan(fromPeer);
    }
  }

  @Test
  void aBlockWhoseNextFetchFoundNoRoomStillComesFirstAfterASuspension() throws IOException {
    try (TestShuffle shuffle = remote(10 * MIB)) {
      for (int map = 0; map < 2; map++) {
        shuffle.write(List.of(new byte[5 * MIB]), 1);
      }
      try (FetchScheduler scheduler = shuffle.scheduler(shuffle.task(), 0, 1)) {
        long map = firstMapOf(scheduler.next());
        assertThat(shuffle.receive.usedBytes()).as("one fetch is ahead").isEqualTo(8 * MIB);

        assertThat(scheduler.suspend(0)).isTrue();

        assertThat(firstMapOf(scheduler.next())).isEqualTo(map);
      }
    }
  }

  private static long firstMapOf(FrameIterator frames) {
    assertThat(frames.hasNext()).isTrue();
    return Frame.mapId(frames.peek());
  }

  /** Otherwise a large block would move one fetch at a time, through memory past the cap. */
  @Test
  void readAheadLeavesRoomForTheRestOfABlock() throws IOException {
    try (TestShuffle shuffle = remote(16 * MIB)) {
      for (int map = 0; map < 5; map++) {
        shuffle.write(List.of(new byte[5 * MIB]), 1);
      }
      try (FetchScheduler scheduler = shuffle.scheduler(shuffle.task(), 0, 1)) {
        scheduler.readAhead();
        assertThat(shuffle.receive.usedBytes()).isEqualTo(12 * MIB);

        shuffle.outOfMemory = true;
        while (scheduler.next() != null) {
          assertThat(shuffle.receive.usedBytes()).isLessThanOrEqualTo(16 * MIB);
        }
      }
    }
  }

  private static String describe(long map, int partition, long bytes) {
    return "map %d, partition %d, %d bytes".formatted(map, partition, bytes);
  }

  /** Describes the blocks that frames make up, and fails if a frame does not continue the last. */
  private static final class Blocks {
    private final List<String> described;
    private ResumePoint expected;
    private long bytes;

    Blocks(List<String> described) {
      this.described = described;
    }

    void add(long address) {
      ResumePoint frame = ResumePoint.of(address);
      if (frame.sequence() == 0) {
        bytes = 0;
      } else {
        assertThat(frame).isEqualTo(expected);
        described.remove(described.size() - 1);
      }
      bytes += Frame.rawBytes(address);
      described.add(describe(frame.mapId(), frame.partition(), bytes));
      expected = new ResumePoint(frame.mapId(), frame.partition(), frame.sequence() + 1);
    }
  }
}
