package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.RawMemory;
import dev.faro.memory.Target;
import dev.faro.shuffle.client.source.LocalSource;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.BlockRange;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.NettyRequest;
import dev.faro.shuffle.storage.ReadLease;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.SparkConf;
import org.apache.spark.storage.BlockManagerId;
import scala.Option;

/**
 * A reader on executor 0, and fake sources that answer for all other executors from one real store.
 * As with UCX, a fetch writes to its targets when it ends, even if it was closed before.
 */
final class FakeCluster implements AutoCloseable {
  static final int BUDGET_BYTES = 8 << 20;
  static final int FETCH_BYTES = BUDGET_BYTES / ClientContext.FETCHES_PER_READER;

  enum Fault {
    NONE,
    FAILS,
    /** Flips a bit of a frame, or drops the last of the device bytes. */
    CORRUPTS,
    /** Answers after an hour. */
    STALLS,
    /** For a direct fetch: no get can reach the bytes. */
    UNREACHABLE,
    /** For a direct fetch: gets reach only the first range. */
    STOPS_SHORT
  }

  final TestShuffle shuffle;
  final FakeClock clock = new FakeClock();
  final List<FakeFetch> started = new ArrayList<>();
  final Set<String> lostExecutors = new HashSet<>();
  Function<FakeFetch, Fault> faults = fetch -> Fault.NONE;
  Supplier<Duration> delays = () -> Duration.ofMillis(1);
  private final ClientContext client;

  FakeCluster(long receiveBytes, boolean shuffleService) throws IOException {
    shuffle = new TestShuffle(16 << 20, receiveBytes);
    SparkConf conf =
        new SparkConf(false)
            .set("spark.executor.cores", "1")
            .set("spark.reducer.maxSizeInFlight", BUDGET_BYTES + "b")
            .set("spark.shuffle.service.enabled", String.valueOf(shuffleService));
    Map<Route, BlockSource> sources = new EnumMap<>(Route.class);
    sources.put(Route.LOCAL, new LocalSource(shuffle.store, shuffle.receive));
    Stream.of(Route.UCX, Route.NETTY, Route.FILES)
        .forEach(route -> sources.put(route, new FakeSource(route)));
    client =
        new ClientContext(
            FaroConf.of(conf),
            "0",
            shuffle.receive,
            sources,
            new UcxPeers(peer -> true, new LogOnce(), Duration.ofHours(1)),
            new PeerLinks(FaroConf.of(conf), "here", false, new LogOnce()),
            new ExecutorLiveness(id -> !lostExecutors.contains(id), clock::nanoTime),
            clock);
  }

  static BlockManagerId location(int executor) {
    BlockManagerId plain = BlockManagerId.apply("" + executor, "host", 1, Option.empty());
    return ExecutorAddress.addTo(plain, 1, TestShuffle.ucxAddress(executor));
  }

  ReadTask task() {
    return shuffle.task(client);
  }

  List<Route> routes() {
    return started.stream().map(fetch -> fetch.attempt.route()).toList();
  }

  /** The receive buffers of the fetches that the scheduler has not closed. */
  long openBufferBytes() {
    return started.stream().filter(fetch -> !fetch.closed).mapToLong(FakeFetch::bufferBytes).sum();
  }

  /** Lets every fetch end, and fails unless all were closed and all memory has come back. */
  @Override
  public void close() throws IOException {
    clock.runAll();
    assertThat(started).as("fetches").allMatch(fetch -> fetch.closed);
    shuffle.close();
  }

  private final class FakeSource implements BlockSource {
    private final Route route;

    FakeSource(Route route) {
      this.route = route;
    }

    @Override
    public boolean writesToGpu(RemoteExecutor from) {
      return route == Route.UCX;
    }

    @Override
    public Fetch start(Attempt attempt, FetchRequest request, List<Target> into) {
      FakeFetch fetch = new FakeFetch(attempt, request, into);
      started.add(fetch);
      Fault fault = faults.apply(fetch);
      clock.schedule(
          fault == Fault.STALLS ? Duration.ofHours(1) : delays.get(), () -> fetch.end(fault));
      return fetch;
    }
  }

  final class FakeFetch implements Fetch {
    final Attempt attempt;
    final FetchRequest request;
    final CompletableFuture<FetchResult> ended = new CompletableFuture<>();
    private final CompletableFuture<FetchResult> arrival = ended.copy();
    private final List<Target> into;
    private boolean closed;

    FakeFetch(Attempt attempt, FetchRequest request, List<Target> into) {
      this.attempt = attempt;
      this.request = request;
      this.into = into;
    }

    long bufferBytes() {
      return request.direct() ? 0 : request.maxBytes();
    }

    private void end(Fault fault) {
      long writtenTo =
          started.stream()
              .filter(each -> !each.ended.isDone())
              .mapToLong(FakeFetch::bufferBytes)
              .sum();
      assertThat(shuffle.receive.usedBytes())
          .as("buffers of running fetches")
          .isGreaterThanOrEqualTo(writtenTo);
      if (fault == Fault.FAILS) {
        ended.completeExceptionally(new IOException("the link is down"));
      } else if (fault == Fault.UNREACHABLE) {
        long position = ((ByteRange) request.ranges().get(0)).position();
        ended.complete(new FetchResult(FetchResponse.of(position, 0), List.of()));
      } else if (fault == Fault.STOPS_SHORT) {
        try (ReadLease lease = new ReadLease(into.get(0).length())) {
          FetchResponse response = shuffle.store.read(0).lease(request.ranges(), lease);
          ended.complete(new FetchResult(response, List.of(copy(lease, into.get(0)))));
        }
      } else {
        FetchResult result =
            into.size() == 1 && attempt.route() != Route.NETTY ? intoOneTarget() : intoOwnTargets();
        attempt.link().recordArrival(clock.nanoTime());
        ended.complete(fault == Fault.CORRUPTS ? corrupt(result) : result);
      }
    }

    private FetchResult intoOneTarget() {
      try (ReadLease lease = new ReadLease(into.get(0).length())) {
        FetchResponse response = shuffle.store.read(0).lease(request.ranges(), lease);
        return new FetchResult(response, List.of(copy(lease, into.get(0))));
      }
    }

    private FetchResult intoOwnTargets() {
      FetchResponse response = new FetchResponse(new long[into.size()], new int[into.size()]);
      List<FetchResult.Chunk> chunks = new ArrayList<>();
      for (int i = 0; i < into.size(); i++) {
        BlockRange range = request.ranges().get(i);
        boolean wholeBlocks =
            new NettyRequest(0, range, (int) into.get(i).length(), Codec.RAW).wholeBlocks();
        try (ReadLease lease = new ReadLease(into.get(i).length())) {
          response.cursors()[i] = shuffle.store.read(0).lease(range, wholeBlocks, lease);
          response.lengths()[i] = (int) lease.bytes();
          chunks.add(copy(lease, into.get(i)));
        }
      }
      return new FetchResult(response, chunks);
    }

    private static FetchResult.Chunk copy(ReadLease lease, Target target) {
      try {
        lease.copyTo(target.address());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      return new FetchResult.Chunk(target.address(), (int) lease.bytes());
    }

    private FetchResult corrupt(FetchResult result) {
      List<FetchResult.Chunk> chunks = new ArrayList<>(result.chunks());
      FetchResult.Chunk last = chunks.get(chunks.size() - 1);
      if (last.length() > 0) {
        ByteBuffer bytes = RawMemory.view(last.address(), last.length());
        bytes.put(last.length() - 1, (byte) (bytes.get(last.length() - 1) ^ 1));
        if (!request.isFramed()) {
          chunks.set(chunks.size() - 1, new FetchResult.Chunk(last.address(), last.length() - 1));
        }
      }
      return new FetchResult(result.response(), chunks);
    }

    @Override
    public CompletableFuture<?> arrival() {
      return arrival;
    }

    @Override
    public FetchResult result() {
      return arrival.join();
    }

    @Override
    public CompletableFuture<?> close() {
      closed = true;
      return ended;
    }
  }
}
