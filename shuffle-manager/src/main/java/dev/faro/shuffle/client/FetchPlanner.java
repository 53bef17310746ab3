package dev.faro.shuffle.client;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Pool;
import dev.faro.memory.Target;
import dev.faro.shuffle.protocol.BlockRange;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import dev.faro.shuffle.protocol.NettyRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the ranges and the receive buffer of an executor's next fetch, and starts it. */
public final class FetchPlanner {
  /** The size of the one buffer a reader may take past the pool's cap; Netty needs this much. */
  public static final int MAX_PAST_CAP_BYTES = NettyRequest.PARTIAL_BLOCK_BYTES;

  /** For device bytes that need no receive buffer. */
  private static final Limits UNBUFFERED =
      new Limits(FetchRequest.MAX_DIRECT_BYTES, FetchRequest.MAX_RANGES);

  private final ReadTask task;
  private final ClientContext client;
  private final SizeCorrection sizes = new SizeCorrection();

  /** How soon the reader needs a fetch, which decides where its buffer may come from. */
  enum Need {
    /** Read-ahead, which leaves room in the pool for the fetches that readers need next. */
    LATER,
    /** The rest of the block that is being read, which may take any room in the pool. */
    NEXT,
    /** The reader cannot go on without it, so it may go past the pool's cap. */
    NOW
  }

  /** The most that a fetch may ask for. */
  record Limits(int bytes, int ranges) {}

  FetchPlanner(ReadTask task) {
    this.task = task;
    this.client = task.client;
  }

  /**
   * Starts a fetch from a queue that is not empty. The caller must close it. Returns null if there
   * is no room for a buffer, unless the fetch is needed now.
   */
  @Nullable ActiveFetch start(RangeQueue queue, Need need, Limits limits) throws MemoryException {
    Attempt attempt = task.failover.next(queue.executor, queue.ranges.element().range().mapId());
    ActiveFetch fetch = start(queue, attempt, need == Need.NOW ? Need.NEXT : need, limits);
    if (fetch != null || need != Need.NOW) {
      return fetch;
    }
    Limits smaller = new Limits(Math.min(limits.bytes, MAX_PAST_CAP_BYTES), limits.ranges);
    return start(queue, attempt, need, smaller);
  }

  private @Nullable ActiveFetch start(RangeQueue queue, Attempt attempt, Need need, Limits limits)
      throws MemoryException {
    boolean deviceBytes = queue.ranges.element() instanceof PendingRange.Bytes;
    if (deviceBytes
        && queue.triesDirect
        && client.source(attempt.route()).writesToGpu(queue.executor)) {
      return direct(queue, attempt);
    }
    if (attempt.route() == Route.NETTY) {
      return overNetty(queue, attempt, need, limits);
    }
    if (attempt.route() == Route.LOCAL) {
      return local(queue, attempt, deviceBytes ? UNBUFFERED : limits);
    }
    // Files hold device bytes in whole pages, and answer one such range at a time.
    boolean paged = deviceBytes && attempt.route() == Route.FILES;
    List<PendingRange> ranges =
        paged ? List.of(queue.take(Long.MAX_VALUE)) : take(queue, attempt, limits);
    long bytes = paged ? 2L * Frame.MAX_BYTES : 0;
    for (PendingRange range : ranges) {
      bytes += sizes.estimate(range);
    }
    Extent buffer = allocate(Math.min(bytes, limits.bytes), need);
    if (buffer == null) {
      queue.putBack(ranges);
      return null;
    }
    FetchRequest request = request(attempt, ranges, buffer.length(), false);
    List<Target> into = List.of(Target.of(buffer));
    return new ActiveFetch(client, queue, attempt, ranges, request, into, buffer);
  }

  /**
   * Starts a part for {@link BlockPrefetch}. Returns null if there is no room for a buffer, or if
   * the route has no network latency to hide or cannot limit a range's segments.
   */
  @Nullable ActiveFetch startPart(RangeQueue queue, PendingRange.Frames rest, long cursor) {
    FrameRange whole = rest.range();
    Attempt attempt = task.failover.next(queue.executor, whole.mapId());
    if (!attempt.link().crossesHosts() || attempt.route() == Route.FILES) {
      return null;
    }
    int bytes = attempt.route() == Route.NETTY ? NettyRequest.PARTIAL_BLOCK_BYTES : fetchBytes();
    Extent buffer = allocateForLater(bytes);
    if (buffer == null) {
      return null;
    }
    FrameRange part =
        new FrameRange(whole.mapId(), cursor, whole.endPartition(), bytes / Frame.MAX_BYTES);
    FetchRequest request =
        new FetchRequest(task.shuffleId, bytes, List.of(part), false, attempt.link().codec());
    List<PendingRange> ranges = new ArrayList<>(List.of(rest));
    List<Target> into = List.of(Target.of(buffer));
    return new ActiveFetch(client, queue, attempt, ranges, request, into, buffer);
  }

  int fetchBytes() {
    return client.fetchBytes();
  }

  /** Corrects later estimates by a response that has been verified. */
  void learnSizes(ActiveFetch fetch, FetchResponse response) {
    sizes.add(fetch.ranges, response);
  }

  private ActiveFetch local(RangeQueue queue, Attempt attempt, Limits limits) {
    List<PendingRange> ranges = take(queue, attempt, limits);
    FetchRequest request = request(attempt, ranges, limits.bytes, false);
    return new ActiveFetch(client, queue, attempt, ranges, request, List.of(), null);
  }

  private ActiveFetch direct(RangeQueue queue, Attempt attempt) {
    List<PendingRange> ranges = take(queue, attempt, UNBUFFERED);
    List<Target> into = ranges.stream().map(each -> ((PendingRange.Bytes) each).target()).toList();
    FetchRequest request = request(attempt, ranges, UNBUFFERED.bytes, true);
    return new ActiveFetch(client, queue, attempt, ranges, request, into, null);
  }

  private List<PendingRange> take(RangeQueue queue, Attempt attempt, Limits limits) {
    List<PendingRange> ranges = new ArrayList<>();
    long bytes = 0;
    while (bytes < limits.bytes && ranges.size() < limits.ranges && hasMore(queue, attempt)) {
      PendingRange next = queue.take(limits.bytes - bytes);
      ranges.add(next);
      bytes += sizes.estimate(next);
    }
    return ranges;
  }

  /** All maps of one fetch must be at one location. */
  private boolean hasMore(RangeQueue queue, Attempt attempt) {
    PendingRange next = queue.ranges.peek();
    return next != null
        && task.failover
            .locationOf(queue.executor, next.range().mapId())
            .equals(attempt.location());
  }

  /**
   * Spark's transport answers each range separately, so each has its own limit and its own part of
   * the buffer. A range that may end within a block is fetched alone, because the rest of that
   * block has to be read next.
   */
  private @Nullable ActiveFetch overNetty(
      RangeQueue queue, Attempt attempt, Need need, Limits limits) throws MemoryException {
    List<PendingRange> ranges = new ArrayList<>();
    List<Long> rangeLimits = new ArrayList<>();
    long bytes = 0;
    while (bytes < limits.bytes && ranges.size() < limits.ranges && hasMore(queue, attempt)) {
      PendingRange next =
          queue.take(Math.min(NettyRequest.MAX_BYTE_RANGE_BYTES, limits.bytes - bytes));
      long limit = nettyLimit(next, limits);
      boolean alone = limit == NettyRequest.PARTIAL_BLOCK_BYTES;
      if (!ranges.isEmpty() && (alone || bytes + limit > limits.bytes)) {
        queue.ranges.addFirst(next);
        break;
      }
      ranges.add(next);
      rangeLimits.add(limit);
      bytes += limit;
      if (alone) {
        break;
      }
    }
    Extent buffer = allocate(bytes, need);
    if (buffer == null) {
      queue.putBack(ranges);
      return null;
    }
    List<Target> into = new ArrayList<>();
    long offset = 0;
    for (long limit : rangeLimits) {
      into.add(Target.of(buffer).part(offset, limit));
      offset += limit;
    }
    FetchRequest request = request(attempt, ranges, buffer.length(), false);
    return new ActiveFetch(client, queue, attempt, ranges, request, into, buffer);
  }

  /** See {@link NettyRequest#maxBytes}. */
  private long nettyLimit(PendingRange range, Limits limits) {
    if (range instanceof PendingRange.Bytes) {
      return range.estimatedBytes();
    }
    int unit = NettyRequest.LIMIT_UNIT_BYTES;
    // A range that does not fit its limit costs another request, so this leaves some room.
    long rounded = (sizes.estimate(range) * 5 / 4 + unit - 1) / unit * unit;
    return range.isWithinBlock() || rounded >= limits.bytes / 2
        ? NettyRequest.PARTIAL_BLOCK_BYTES
        : rounded;
  }

  private FetchRequest request(
      Attempt attempt, List<PendingRange> ranges, long maxBytes, boolean direct) {
    List<BlockRange> requested = ranges.stream().map(PendingRange::range).toList();
    Codec codec = direct ? Codec.RAW : attempt.link().codec();
    return new FetchRequest(task.shuffleId, (int) maxBytes, requested, direct, codec);
  }

  /** Allocates a receive buffer, rounded up to a power of two to limit fragmentation. */
  private @Nullable Extent allocate(long bytes, Need need) throws MemoryException {
    long size = Long.highestOneBit(2 * Math.max(ClientContext.MIN_FETCH_BYTES, bytes) - 1);
    Pool pool = client.receivePool();
    return switch (need) {
      case LATER -> allocateForLater(size);
      case NEXT -> pool.tryAllocate(size);
      case NOW -> pool.allocatePastCap(size);
    };
  }

  private @Nullable Extent allocateForLater(long size) {
    Pool pool = client.receivePool();
    return pool.usedBytes() + size <= readAheadBytes() ? pool.tryAllocate(size) : null;
  }

  /** Returns how full read-ahead may make the pool, leaving room for one fetch per reader. */
  private long readAheadBytes() {
    long fetchesPerShare =
        Math.max(ClientContext.FETCHES_PER_READER, task.budgetBytes() / client.fetchBytes());
    long cap = client.receivePool().capBytes();
    return cap - cap / fetchesPerShare;
  }
}
