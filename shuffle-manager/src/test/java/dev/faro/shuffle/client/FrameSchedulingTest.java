package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.shuffle.client.FakeCluster.Fault;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.records.TestStore;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.apache.spark.shuffle.FetchFailedException;
import org.junit.jupiter.api.Test;

/** The scheduler alone, fetching frames from fake sources by a fake clock. */
class FrameSchedulingTest {
  private static final int MIB = 1 << 20;
  private static final int PARTITIONS = 3;

  private record Block(long mapId, int partition) {}

  @Property(seed = "21", tries = 60, shrinking = ShrinkingMode.OFF)
  void deliversEveryBlockOnceAndInOrderWithinItsBudget(@ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    long receiveBytes = random.nextInt(4) * 5L * MIB;
    try (FakeCluster cluster = faultyCluster(receiveBytes, random)) {
      Map<Block, ByteBuffer> written = writeMaps(cluster, random);
      Reader reader = new Reader();
      try (FetchScheduler scheduler = scheduler(cluster, 0, 1, 2)) {
        scheduler.readAhead();
        for (FrameIterator frames; (frames = scheduler.next()) != null; ) {
          assertThat(cluster.openBufferBytes())
              .isLessThanOrEqualTo(
                  Math.min(FakeCluster.BUDGET_BYTES, receiveBytes) + FakeCluster.FETCH_BYTES);
          boolean suspends = random.nextInt(8) == 0;
          reader.read(frames, suspends ? 1 + random.nextInt(10) : Integer.MAX_VALUE);
          if (suspends) {
            assertThat(scheduler.suspend(frames.hasNext() ? frames.peek() : 0)).isTrue();
          }
        }
      }
      assertThat(reader.blocks()).isEqualTo(written);
    }
  }

  @Property(seed = "22", tries = 40, shrinking = ShrinkingMode.OFF)
  void leaksNothingWhenClosedEarly(@ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    try (FakeCluster cluster = faultyCluster(16 * MIB, random)) {
      writeMaps(cluster, random);
      try (FetchScheduler scheduler = scheduler(cluster, 0, 1, 2)) {
        scheduler.readAhead();
        for (int left = random.nextInt(5); left > 0 && scheduler.next() != null; left--) {}
      }
      cluster.clock.runAll();

      assertThat(cluster.started).isNotEmpty();
      assertThat(cluster.shuffle.receive.usedBytes()).isZero();
      assertThat(cluster.shuffle.leases()).isZero();
    }
  }

  @Test
  void keepsItsWholeBudgetInFlight() throws IOException {
    try (FakeCluster cluster = new FakeCluster(64 * MIB, false)) {
      for (int map = 0; map < 12; map++) {
        write(cluster, MIB);
      }
      try (FetchScheduler scheduler = scheduler(cluster, 1, 2)) {
        scheduler.readAhead();
        assertThat(cluster.openBufferBytes()).isEqualTo(FakeCluster.BUDGET_BYTES / 2);
        assertThat(cluster.started)
            .extracting(fetch -> fetch.attempt.executor().id())
            .containsExactly("1", "2");

        assertThat(scheduler.next()).isNotNull();
        assertThat(cluster.openBufferBytes()).isEqualTo(FakeCluster.BUDGET_BYTES);
      }
    }
  }

  @Test
  void keepsSeveralPartsOfALargeBlockInFlight() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false)) {
      write(cluster, 42 * MIB);
      cluster.delays = () -> Duration.ofSeconds(1);

      assertThat(readAll(cluster).values())
          .singleElement()
          .returns(42 * MIB, ByteBuffer::remaining);

      // Each of the 24 fetches that hold data takes a second.
      assertThat(Duration.ofNanos(cluster.clock.nanoTime())).isLessThan(Duration.ofSeconds(11));
      assertThat(cluster.started).hasSizeLessThan(24 + 4);
    }
  }

  @Test
  void learnsToFillItsRequestsWithBlocksThatDoNotCompress() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false)) {
      for (int map = 0; map < 300; map++) {
        write(cluster, 64 << 10);
      }

      assertThat(readAll(cluster)).hasSize(300);

      assertThat(cluster.started.get(0).request.ranges()).hasSize(11);
      assertThat(cluster.started.get(6).request.ranges()).hasSizeBetween(28, 31);
    }
  }

  @Test
  void waitsForAsLongAsThePeerMakesProgress() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false)) {
      for (int map = 0; map < 8; map++) {
        write(cluster, MIB);
      }
      // Spark's transport delivers one fetch a minute, so the fourth waits for four.
      long[] freeAtNanos = {0};
      cluster.faults = fetch -> fetch.attempt.route() == Route.UCX ? Fault.FAILS : Fault.NONE;
      cluster.delays =
          () -> {
            if (cluster.routes().get(cluster.started.size() - 1) == Route.UCX) {
              return Duration.ZERO;
            }
            long now = cluster.clock.nanoTime();
            freeAtNanos[0] = Math.max(now, freeAtNanos[0]) + Duration.ofMinutes(1).toNanos();
            return Duration.ofNanos(freeAtNanos[0] - now);
          };

      assertThat(readAll(cluster)).hasSize(8);
    }
  }

  @Test
  void retriesFromWithinABlockOnTheNextRoute() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, true)) {
      write(cluster, 7 * MIB);
      cluster.faults =
          fetch ->
              switch (fetch.attempt.route()) {
                case UCX -> segmentOf(fetch) > 0 ? Fault.FAILS : Fault.NONE;
                case NETTY -> segmentOf(fetch) > 7 ? Fault.FAILS : Fault.NONE;
                default -> Fault.NONE;
              };

      assertThat(readAll(cluster).values()).singleElement().returns(7 * MIB, ByteBuffer::remaining);

      Map<Route, Integer> firstSegments = new HashMap<>();
      cluster.started.forEach(
          fetch -> firstSegments.putIfAbsent(fetch.attempt.route(), segmentOf(fetch)));
      assertThat(firstSegments).isEqualTo(Map.of(Route.UCX, 0, Route.NETTY, 7, Route.FILES, 14));
    }
  }

  @Test
  void reportsAFetchFailureAtTheDeadlineAndOnEveryLaterCall() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false)) {
      write(cluster, 100);
      cluster.faults = fetch -> fetch.attempt.route() == Route.UCX ? Fault.FAILS : Fault.STALLS;
      try (FetchScheduler scheduler = scheduler(cluster, 1)) {
        Throwable failure = catchThrowable(scheduler::next);

        assertThat(failure)
            .isInstanceOf(FetchFailedException.class)
            .hasMessageContaining("did not answer in 68000 ms");
        assertThat(Duration.ofNanos(cluster.clock.nanoTime()))
            .isBetween(Duration.ofSeconds(68), Duration.ofSeconds(69));
        assertThat(catchThrowable(scheduler::next)).isSameAs(failure);
      }
    }
  }

  @Test
  void neverDeliversFramesThatAreCorruptOnEveryRoute() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, true)) {
      write(cluster, 100);
      cluster.faults = fetch -> Fault.CORRUPTS;

      assertThatThrownBy(() -> readAll(cluster))
          .isInstanceOf(FetchFailedException.class)
          .hasMessageContaining("fails its checksum");
      assertThat(cluster.routes())
          .containsExactly(Route.UCX, Route.NETTY, Route.NETTY, Route.FILES);
    }
  }

  @Test
  void stopsWaitingForALostExecutorButKeepsTheBufferOfItsGet() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, true)) {
      write(cluster, 100);
      cluster.faults = fetch -> fetch.attempt.route() == Route.UCX ? Fault.STALLS : Fault.NONE;
      cluster.lostExecutors.add("1");

      assertThat(readAll(cluster)).hasSize(1);

      assertThat(cluster.routes()).containsExactly(Route.UCX, Route.FILES);
      assertThat(Duration.ofNanos(cluster.clock.nanoTime())).isLessThan(Duration.ofSeconds(2));
      assertThat(cluster.shuffle.receive.usedBytes()).isEqualTo(ClientContext.MIN_FETCH_BYTES);
    }
  }

  private static int segmentOf(FakeCluster.FakeFetch fetch) {
    return Cursor.segment(((FrameRange) fetch.request.ranges().get(0)).cursor());
  }

  /** Shuffle files, the last route, always work. */
  private static FakeCluster faultyCluster(long receiveBytes, SplittableRandom random)
      throws IOException {
    FakeCluster cluster = new FakeCluster(receiveBytes, true);
    cluster.delays = () -> Duration.ofMillis(random.nextInt(300));
    cluster.faults =
        fetch -> {
          Route route = fetch.attempt.route();
          if (route == Route.FILES || random.nextInt(6) > 0) {
            return Fault.NONE;
          }
          List<Fault> possible = List.of(Fault.FAILS, Fault.CORRUPTS, Fault.STALLS);
          // UCX ends a stalled get itself, by failing it.
          return possible.get(random.nextInt(route == Route.UCX ? 2 : 3));
        };
    return cluster;
  }

  private static Map<Block, ByteBuffer> writeMaps(FakeCluster cluster, SplittableRandom random)
      throws IOException {
    Map<Block, ByteBuffer> written = new HashMap<>();
    for (int map = 0; map < 6; map++) {
      List<byte[]> blocks = new ArrayList<>();
      for (int partition = 0; partition < PARTITIONS; partition++) {
        byte[] block = new byte[1 + random.nextInt(random.nextInt(3) == 0 ? 5 * MIB : 5000)];
        random.nextBytes(block);
        blocks.add(block);
        written.put(new Block(map, partition), ByteBuffer.wrap(block));
      }
      cluster.shuffle.write(blocks, 1 + random.nextInt(4));
    }
    return written;
  }

  /** Writes a map whose only block has so many bytes. */
  private static void write(FakeCluster cluster, int bytes) throws IOException {
    byte[] block = new byte[bytes];
    new SplittableRandom(bytes).nextBytes(block);
    cluster.shuffle.write(List.of(block, new byte[0], new byte[0]), 1);
  }

  /** These executors hold the maps in turn. */
  private static FetchScheduler scheduler(FakeCluster cluster, int... executors) {
    List<RangeQueue> queues =
        IntStream.range(0, executors.length)
            .mapToObj(
                i ->
                    cluster.shuffle.queue(
                        FakeCluster.location(executors[i]),
                        map -> map % executors.length == i,
                        0,
                        PARTITIONS))
            .toList();
    return new FetchScheduler(cluster.task(), queues, null);
  }

  private static Map<Block, ByteBuffer> readAll(FakeCluster cluster) throws IOException {
    Reader reader = new Reader();
    try (FetchScheduler scheduler = scheduler(cluster, 1)) {
      for (FrameIterator frames; (frames = scheduler.next()) != null; ) {
        reader.read(frames, Integer.MAX_VALUE);
      }
    }
    return reader.blocks();
  }

  /** Joins frames into blocks, and fails if a block is interrupted or comes twice. */
  private static final class Reader {
    private final Map<Block, ByteArrayOutputStream> blocks = new HashMap<>();
    private Block last;

    void read(FrameIterator frames, int count) throws IOException {
      for (int left = count; left > 0 && frames.hasNext(); left--) {
        long frame = frames.next();
        Block block = new Block(Frame.mapId(frame), Frame.partition(frame));
        if (!block.equals(last)) {
          assertThat(blocks.put(block, new ByteArrayOutputStream())).as("%s", block).isNull();
        }
        last = block;
        blocks.get(block).writeBytes(TestStore.payloads(frame, Frame.length(frame)));
      }
    }

    Map<Block, ByteBuffer> blocks() {
      Map<Block, ByteBuffer> contents = new HashMap<>();
      blocks.forEach((block, bytes) -> contents.put(block, ByteBuffer.wrap(bytes.toByteArray())));
      return contents;
    }
  }
}
