package dev.faro.shuffle.records;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.HostMemory;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Pool;
import dev.faro.memory.Slab;
import dev.faro.memory.SlabRegistrar;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.server.UcxServer;
import dev.faro.shuffle.storage.MapOutputWriter;
import dev.faro.transport.RequestHandler;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;

/** The server, with a disk that answers only when the test lets it. */
class ServingTest {
  private static final int MIB = 1 << 20;
  private static final int IN_MEMORY = 1;
  private static final int ON_DISK = 0;

  private final Queue<Runnable> disk = new ArrayDeque<>();

  private static final class FakePeer implements RequestHandler.Responder {
    final long id;
    final List<Runnable> leases = new ArrayList<>();
    final List<String> refusals = new ArrayList<>();

    FakePeer(long id) {
      this.id = id;
    }

    @Override
    public long peerId() {
      return id;
    }

    @Override
    public boolean reaches(Slab slab) {
      return true;
    }

    @Override
    public void respond(byte[] reply, List<RequestHandler.Range> ranges, Runnable release) {
      assertThat(ranges.size()).isLessThanOrEqualTo(RequestHandler.MAX_RANGES);
      leases.add(release);
    }

    @Override
    public void refuse(String reason) {
      refusals.add(reason);
    }

    void release() {
      while (!leases.isEmpty()) {
        leases.remove(0).run();
      }
    }
  }

  @Test
  void aSlowDiskHoldsUpNoGetFromMemory() throws IOException {
    try (TestStore test = filled()) {
      RequestHandler server = new UcxServer(test.store, staging(SlabRegistrar.NONE), disk::add);
      List<FakePeer> slow = LongStream.range(0, 10).mapToObj(FakePeer::new).toList();
      slow.forEach(peer -> server.serve(request(ON_DISK), peer));
      FakePeer quick = new FakePeer(10);

      server.serve(request(IN_MEMORY), quick);

      assertThat(quick.leases).hasSize(1);
      assertThat(slow).allMatch(peer -> peer.leases.isEmpty());
      quick.release();
      finish(slow);
    }
  }

  @Test
  void aPeerThatNeverReleasesLeavesHalfTheStagingToOthers() throws IOException {
    try (TestStore test = filled()) {
      RequestHandler server = new UcxServer(test.store, staging(SlabRegistrar.NONE), Runnable::run);
      FakePeer stalled = new FakePeer(1);
      FakePeer other = new FakePeer(2);

      for (int i = 0; i < 10; i++) {
        server.serve(request(ON_DISK), stalled);
      }
      server.serve(request(ON_DISK), other);

      assertThat(stalled.leases).hasSize(2);
      assertThat(other.leases).hasSize(1);
      finish(List.of(stalled, other));
    }
  }

  @Test
  void aResponseOfTinyBlocksFitsOneMessageEvenWithNoStaging() throws IOException {
    int partitions = 30_000;
    try (TestStore test = new TestStore(16 * MIB, new SparkConf(false))) {
      try (MapOutputWriter output = test.store.newOutput(0, 0, partitions)) {
        // Two stored buffers, so that no two segments of the response are adjacent.
        for (int pass = 0; pass < 2; pass++) {
          output.startPass(partitions, partitions);
          for (int partition = 0; partition < partitions; partition++) {
            output.append(partition, (address, bytes) -> {}, 1);
          }
        }
        output.publish(0);
      }
      Pool none = new Pool(new HostMemory(), 0, MIB, SlabRegistrar.NONE, refusal -> {});
      var all = new FrameRange(0, Cursor.of(0, 0), partitions);
      FakePeer peer = new FakePeer(1);

      new UcxServer(test.store, none, Runnable::run)
          .serve(new FetchRequest(0, 4 * MIB, List.of(all)).encode(), peer);

      assertThat(peer.leases).hasSize(1);
      peer.release();
    }
  }

  @Test
  void aLowLockedMemoryLimitIsRefusedWithItsCure() throws IOException {
    SlabRegistrar refusing =
        slab -> {
          throw new MemoryException("no more can be locked");
        };
    try (TestStore test = filled()) {
      FakePeer peer = new FakePeer(1);

      new UcxServer(test.store, staging(refusing), Runnable::run).serve(request(ON_DISK), peer);

      assertThat(peer.refusals).singleElement().asString().contains("ulimit -l");
    }
  }

  @Property(seed = "18", tries = 30)
  void noiseIsAnsweredOnceAndLeavesNoLease(@ForAll List<@Size(max = 12) byte[]> requests)
      throws IOException {
    try (TestStore test = filled()) {
      RequestHandler server = new UcxServer(test.store, staging(SlabRegistrar.NONE), Runnable::run);
      for (byte[] request : requests) {
        FakePeer peer = new FakePeer(1);

        server.serve(request, peer);

        assertThat(peer.leases.size() + peer.refusals.size()).isOne();
        peer.release();
      }
    }
  }

  /** A fetch from the shuffle on disk is nearly 1 MiB; one from the other is two tiny slices. */
  private static TestStore filled() throws IOException {
    TestStore test =
        new TestStore(MIB / 4, new SparkConf(false).set("spark.shuffle.compress", "false"));
    test.write(ON_DISK, 1, 4 * MIB, MIB - 4096, 100, 1);
    test.write(IN_MEMORY, 1, 16 << 10, 20 << 10, 100, 2);
    return test;
  }

  private static Pool staging(SlabRegistrar registrar) {
    return new Pool(new HostMemory(), 4 * MIB, 4 * MIB, registrar, refusal -> {});
  }

  private static byte[] request(int shuffleId) {
    return new FetchRequest(shuffleId, MIB, List.of(new FrameRange(0, Cursor.of(0, 0), 1)))
        .encode();
  }

  private void finish(List<FakePeer> peers) {
    do {
      Optional.ofNullable(disk.poll()).ifPresent(Runnable::run);
      peers.forEach(FakePeer::release);
    } while (!disk.isEmpty());
  }
}
