package dev.faro.shuffle.client;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Pool;
import dev.faro.shuffle.client.Attempt.Route;
import dev.faro.shuffle.protocol.NettyRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the contents and the size of an owner's next window. */
final class FetchPlanner {
  /** A reader has at most one buffer past the pool's cap. Spark's transport needs this much. */
  static final int MAX_PAST_CAP_BYTES = NettyRequest.PARTIAL_LIMIT_BYTES;

  private final ReadTask task;
  private final ClientContext routes;
  private final int shuffleId;

  /** How soon the reader needs a window, which decides where its buffer may come from. */
  enum Need {
    /** Read-ahead, which leaves room in the pool for the windows that readers need next. */
    LATER,
    /** The rest of the block that is being read, which may take any room in the pool. */
    NEXT,
    /** The reader cannot go on without it, so it may go past the pool's cap. */
    NOW
  }

  /** The most that a window may hold. */
  record Limits(int bytes, int slices) {}

  FetchPlanner(ReadTask task) {
    this.task = task;
    this.routes = task.routes;
    this.shuffleId = task.shuffleId;
  }

  /**
   * Takes a window's worth from an owner that has some left. The caller must close it. Returns null
   * if there is no room, unless the window is needed now.
   */
  @Nullable Fetch plan(RemoteExecutor owner, Need need, Limits limits) throws MemoryException {
    Attempt attempt = task.failover.next(owner, owner.unasked.element());
    Fetch window = plan(attempt, need == Need.NOW ? Need.NEXT : need, limits);
    return window == null && need == Need.NOW
        ? plan(attempt, need, new Limits(Math.min(limits.bytes, MAX_PAST_CAP_BYTES), limits.slices))
        : window;
  }

  private @Nullable Fetch plan(Attempt attempt, Need need, Limits limits) throws MemoryException {
    if (attempt.route() == Route.SPARK) {
      return overSpark(attempt, need, limits);
    }
    RemoteExecutor owner = attempt.owner();
    List<PendingRange> asked = new ArrayList<>();
    long guess = 0;
    while (guess < limits.bytes && asked.size() < limits.slices && hasMore(attempt)) {
      guess += owner.unasked.element().guessBytes();
      asked.add(owner.unasked.remove());
    }
    if (attempt.route() == Route.LOCAL) {
      return new LocalWindow(routes, shuffleId, attempt, asked, limits.bytes);
    }
    Extent buffer = allocate(Math.min(guess, limits.bytes), need, owner, asked);
    if (buffer == null) {
      return null;
    }
    return attempt.route() == Route.FILES
        ? new FiledWindow(task, attempt, asked, buffer)
        : new UcxWindow(routes, shuffleId, attempt, asked, buffer);
  }

  /** A window's maps all lie in one place. */
  private boolean hasMore(Attempt attempt) {
    PendingRange next = attempt.owner().unasked.peek();
    return next != null && task.failover.locationOf(attempt.owner(), next).equals(attempt.source());
  }

  /**
   * Each slice is answered on its own there, so one that may end within a block travels alone: the
   * rest of that block has to be read next.
   */
  private @Nullable Fetch overSpark(Attempt attempt, Need need, Limits limits)
      throws MemoryException {
    RemoteExecutor owner = attempt.owner();
    List<PendingRange> asked = new ArrayList<>();
    List<NettyRequest> requests = new ArrayList<>();
    long bytes = 0;
    while (asked.size() < limits.slices && hasMore(attempt)) {
      PendingRange next = owner.unasked.element();
      boolean alone = next.isWithinBlock() || next.guessBytes() > limits.bytes / 2;
      NettyRequest request =
          alone
              ? NettyRequest.ofAnyPart(shuffleId, next.slice())
              : NettyRequest.ofWholeBlocks(shuffleId, next.slice(), (int) next.guessBytes());
      if (!asked.isEmpty() && (alone || bytes + request.limitBytes() > limits.bytes)) {
        break;
      }
      asked.add(owner.unasked.remove());
      requests.add(request);
      bytes += request.limitBytes();
      if (alone) {
        break;
      }
    }
    Extent buffer = allocate(bytes, need, owner, asked);
    return buffer == null ? null : new SparkWindow(routes, attempt, asked, requests, buffer);
  }

  /** Sizes are powers of two, which keeps the pool from fragmenting. */
  private @Nullable Extent allocate(
      long bytes, Need need, RemoteExecutor owner, List<PendingRange> asked)
      throws MemoryException {
    long size = Long.highestOneBit(2 * Math.max(ClientContext.MIN_WINDOW_BYTES, bytes) - 1);
    Pool pool = routes.receivePool();
    Extent buffer =
        switch (need) {
          case LATER -> pool.usedBytes() + size <= readAheadBytes() ? pool.tryAllocate(size) : null;
          case NEXT -> pool.tryAllocate(size);
          case NOW -> pool.allocatePastCap(size);
        };
    if (buffer == null) {
      owner.putBack(asked);
    }
    return buffer;
  }

  /** How far read-ahead may fill the pool: all of it but one window of each reader's share. */
  private long readAheadBytes() {
    long windowsPerShare =
        Math.max(
            ClientContext.WINDOWS_PER_READER,
            routes.conf().memory().readerBytes() / routes.windowBytes());
    long cap = routes.receivePool().capBytes();
    return cap - cap / windowsPerShare;
  }
}
