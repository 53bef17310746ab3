package dev.faro.shuffle.read;

import dev.faro.memory.Extent;
import dev.faro.memory.MemoryException;
import dev.faro.memory.Pool;
import dev.faro.shuffle.protocol.Request;
import dev.faro.shuffle.protocol.SparkRequest;
import dev.faro.transport.Transport;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Chooses the route, the contents and the size of an owner's next window. */
final class WindowPlanner {
  /** Holds any span, so that every window brings something. */
  private static final int MIN_WINDOW_BYTES = 512 << 10;

  /** One is being read while the others travel. */
  private static final int WINDOWS_PER_READER = 4;

  private final Routes routes;
  private final int shuffleId;
  private final int windowBytes;

  WindowPlanner(Routes routes, int shuffleId) {
    this.routes = routes;
    this.shuffleId = shuffleId;
    long share = Long.highestOneBit(routes.conf().memory().readerBytes() / WINDOWS_PER_READER);
    windowBytes = (int) Math.max(MIN_WINDOW_BYTES, Math.min(Request.MAX_WINDOW_BYTES, share));
  }

  int windowBytes() {
    return windowBytes;
  }

  boolean isLocal(Owner owner) {
    return owner.location.executorId().equals(routes.executorId());
  }

  /**
   * Takes a window's worth from an owner that has some left. The caller must close it.
   *
   * @param needed whether the reader cannot go on without it; if not, null means no room for now
   */
  @Nullable Window plan(Owner owner, boolean needed) throws MemoryException {
    if (isLocal(owner)) {
      return new LocalWindow(routes, shuffleId, owner, owner.take(windowBytes), windowBytes);
    }
    Transport ucx = routes.ucx();
    if (ucx == null
        || owner.address == null
        || owner.failedOver
        || routes.peers().isAvoided(owner.address)) {
      return overSpark(owner, needed);
    }
    List<Remainder> asked = owner.take(windowBytes);
    long guess = asked.stream().mapToLong(Remainder::guessBytes).sum();
    Extent buffer = allocate(Math.min(guess, windowBytes), needed, owner, asked);
    return buffer == null
        ? null
        : new UcxWindow(routes, ucx, owner.address, shuffleId, owner, asked, buffer);
  }

  /**
   * Each slice is answered on its own there, so one that may end within a block travels alone: the
   * rest of that block has to be read next.
   */
  private @Nullable Window overSpark(Owner owner, boolean needed) throws MemoryException {
    List<Remainder> asked = new ArrayList<>();
    List<SparkRequest> requests = new ArrayList<>();
    long bytes = 0;
    while (!owner.unasked.isEmpty() && asked.size() < Request.MAX_SLICES) {
      Remainder next = owner.unasked.element();
      boolean alone = next.isWithinBlock() || next.guessBytes() > windowBytes / 2;
      SparkRequest request =
          alone
              ? SparkRequest.ofAnyPart(shuffleId, next.slice())
              : SparkRequest.ofWholeBlocks(shuffleId, next.slice(), (int) next.guessBytes());
      if (!asked.isEmpty() && (alone || bytes + request.limitBytes() > windowBytes)) {
        break;
      }
      asked.add(owner.unasked.remove());
      requests.add(request);
      bytes += request.limitBytes();
      if (alone) {
        break;
      }
    }
    routes.peers().announceSparkRoute(owner);
    Extent buffer = allocate(bytes, needed, owner, asked);
    return buffer == null ? null : new SparkWindow(routes, owner, asked, requests, buffer);
  }

  /** Sizes are powers of two, which keeps the pool from fragmenting. */
  private @Nullable Extent allocate(long bytes, boolean needed, Owner owner, List<Remainder> asked)
      throws MemoryException {
    long size = Long.highestOneBit(2 * Math.max(MIN_WINDOW_BYTES, bytes) - 1);
    Pool pool = routes.receivePool();
    Extent buffer = needed ? pool.allocatePastCap(size) : pool.tryAllocate(size);
    if (buffer == null) {
      owner.putBack(asked);
    }
    return buffer;
  }
}
