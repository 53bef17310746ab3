package dev.faro.shuffle.client;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.CudaDriver;
import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.FakeCluster.Fault;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.storage.DeferredGpu;
import dev.faro.shuffle.storage.DeviceBuffer;
import dev.faro.shuffle.storage.MapOutputWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.unsafe.Platform;
import org.junit.jupiter.api.Test;

/** The scheduler alone, fetching device bytes from fake sources by a fake clock. */
class ByteSchedulingTest {
  private static final int MIB = 1 << 20;
  private static final byte POISON = 0x5a;

  @Property(seed = "23", tries = 60, shrinking = ShrinkingMode.OFF)
  void fillsEveryTargetWhateverFails(@ForAll long seed) throws IOException {
    SplittableRandom random = new SplittableRandom(seed);
    int[] lengths =
        IntStream.range(0, 8)
            .map(i -> 1 + random.nextInt(random.nextBoolean() ? 5 * MIB : 500))
            .toArray();
    try (FakeCluster cluster = new FakeCluster(random.nextInt(3) * 5L * MIB, true);
        Batch batch = new Batch(cluster, random.nextInt(4), lengths)) {
      cluster.delays = () -> Duration.ofMillis(random.nextInt(300));
      cluster.faults =
          fetch -> {
            if (fetch.request.direct()) {
              return List.of(Fault.NONE, Fault.UNREACHABLE, Fault.FAILS, Fault.CORRUPTS)
                  .get(random.nextInt(4));
            }
            boolean works = fetch.attempt.route() == Route.FILES || random.nextInt(5) > 0;
            return works ? Fault.NONE : random.nextBoolean() ? Fault.FAILS : Fault.CORRUPTS;
          };

      batch.scheduler.readAhead();
      batch.scheduler.awaitAll();

      batch.assertArrived();
    }
  }

  @Test
  void aDirectFetchTakesOneRequestAndNoBuffer() throws IOException {
    try (FakeCluster cluster = new FakeCluster(0, false);
        Batch batch = new Batch(cluster, 1, 9 * MIB, 100, 9 * MIB)) {
      cluster.shuffle.outOfMemory = true;

      batch.scheduler.awaitAll();

      batch.assertArrived();
      assertThat(cluster.started).singleElement().returns(true, fetch -> fetch.request.direct());
    }
  }

  @Test
  void unreachableBytesGoThroughTheHostAndStayOnUcx() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false);
        Batch batch = new Batch(cluster, 1, 3 * MIB)) {
      cluster.faults = fetch -> fetch.request.direct() ? Fault.UNREACHABLE : Fault.NONE;

      batch.scheduler.awaitAll();

      batch.assertArrived();
      assertThat(cluster.routes()).containsOnly(Route.UCX);
      assertThat(cluster.started)
          .extracting(fetch -> fetch.request.direct())
          .containsExactly(true, false, false);
    }
  }

  @Test
  void aDirectFetchThatStopsShortIsNotRepeated() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false);
        Batch batch = new Batch(cluster, 1, MIB, MIB)) {
      cluster.faults = fetch -> fetch.request.direct() ? Fault.STOPS_SHORT : Fault.NONE;

      batch.scheduler.awaitAll();

      batch.assertArrived();
      assertThat(cluster.started)
          .extracting(fetch -> fetch.request.direct())
          .containsExactly(true, false);
    }
  }

  @Test
  void aLocalBatchInMemoryAwaitsItsCopiesOnce() throws IOException {
    try (FakeCluster cluster = new FakeCluster(0, false);
        Batch batch = new Batch(cluster, 0, 5 * MIB, 100, 5 * MIB)) {
      batch.awaits = 0;

      batch.scheduler.awaitAll();

      batch.assertArrived();
      assertThat(batch.awaits).isOne();
    }
  }

  @Test
  void waitsOutADirectFetchFromALostExecutor() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, true);
        Batch batch = new Batch(cluster, 1, 100)) {
      cluster.lostExecutors.add("1");
      cluster.delays = () -> Duration.ofSeconds(30);
      cluster.faults = fetch -> fetch.request.direct() ? Fault.CORRUPTS : Fault.NONE;

      batch.scheduler.awaitAll();

      assertThat(Duration.ofNanos(cluster.clock.nanoTime())).isEqualTo(Duration.ofSeconds(60));
      batch.assertArrived();
    }
  }

  @Test
  void targetsAreFreedOnlyAfterTheirGetsEnd() throws Exception {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false);
        Batch batch = new Batch(cluster, 1, 100)) {
      batch.scheduler.readAhead();
      CompletableFuture<Boolean> hadEnded = new CompletableFuture<>();

      batch.scheduler.closeThen(() -> hadEnded.complete(cluster.started.get(0).ended.isDone()));
      cluster.clock.runAll();

      assertThat(hadEnded.get(1, MINUTES)).isTrue();
    }
  }

  @Test
  void lostBytesAreAFetchFailure() throws IOException {
    try (FakeCluster cluster = new FakeCluster(16 * MIB, false);
        Batch batch = new Batch(cluster, 1, 100)) {
      cluster.shuffle.store.remove(0);

      assertThatThrownBy(batch.scheduler::awaitAll)
          .isInstanceOf(FetchFailedException.class)
          .hasMessageContaining("it has lost the bytes of a device block");
    }
  }

  /** Device blocks of one map on one executor, and poisoned targets with a gap after each. */
  private static final class Batch implements AutoCloseable {
    final FetchScheduler scheduler;
    int awaits;
    private final byte[] expected;
    private final Scratch memory;

    Batch(FakeCluster cluster, int executor, int... lengths) throws IOException {
      CudaDriver gpu = DeferredGpu.create(() -> awaits++);
      expected = new byte[IntStream.of(lengths).sum() + lengths.length];
      new SplittableRandom(expected.length).nextBytes(expected);
      memory = new Scratch(expected.length);
      RawMemory.copy(expected, 0, memory.address(), expected.length);
      RangeQueue queue = new RangeQueue(RemoteExecutor.at(FakeCluster.location(executor)));
      try (MapOutputWriter output = cluster.shuffle.store.newOutput(0, 0, 1)) {
        int offset = 0;
        for (int length : lengths) {
          long address = memory.address() + offset;
          long position =
              output.addDeviceBytes(0, DeviceBuffer.ofCaller(address, null), address, length, gpu);
          Target target = new Target(MemoryKind.DEVICE, address, length, null);
          queue.ranges.add(
              new PendingRange.Bytes(new ByteRange(0, position, length), 0, 0, target));
          expected[offset + length] = POISON;
          offset += length + 1;
        }
        output.publish(0);
      }
      Platform.setMemory(memory.address(), POISON, expected.length);
      scheduler = new FetchScheduler(cluster.task(), List.of(queue), gpu);
    }

    void assertArrived() throws IOException {
      assertThat(
              RawMemory.view(memory.address(), expected.length).mismatch(ByteBuffer.wrap(expected)))
          .as("the first wrong byte")
          .isEqualTo(-1);
    }

    @Override
    public void close() {
      scheduler.close();
      memory.close();
    }
  }
}
