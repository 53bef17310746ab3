package dev.faro.shuffle.server;

import static java.util.Objects.requireNonNull;

import dev.faro.memory.Extent;
import dev.faro.shuffle.metrics.Counter;
import dev.faro.shuffle.protocol.ChunkTable;
import dev.faro.shuffle.protocol.CorruptBlockException;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.LinkCompression;
import dev.faro.shuffle.storage.ReadLease;
import dev.faro.shuffle.storage.ReadLease.Slice;
import dev.faro.shuffle.storage.StoredShuffle;
import dev.faro.transport.RequestHandler;
import dev.faro.transport.RequestHandler.Range;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Answers one fetch request: leases its ranges, and tells the peer where to get them. Bytes that a
 * get cannot reach, that are too few to be worth one, or that are to be compressed, are first
 * copied to a bounce buffer.
 *
 * <p>It starts on UCX's thread, and goes on in whichever thread frees a bounce buffer or does the
 * copy. The lease is closed at the latest when the peer has finished or the request is refused.
 */
final class FetchHandler {
  /** Smaller slices are gathered in a bounce buffer, since a get costs more than the copy. */
  private static final int SMALL_SLICE_BYTES = 32 << 10;

  private final FetchRequest request;
  private final RequestHandler.Responder responder;
  private final BounceBufferPool bounceBuffers;
  private final Executor copyThreads;
  private final ReadLease lease;

  /** The slices that go through the bounce buffer, in order. */
  private final List<Slice> toCopy = new ArrayList<>();

  private int copiedBytes;
  private FetchResponse response = FetchResponse.of(Cursor.MISSING, 0);
  private @Nullable Extent bounceBuffer;

  FetchHandler(
      FetchRequest request,
      RequestHandler.Responder responder,
      BounceBufferPool bounceBuffers,
      Executor copyThreads) {
    this.request = request;
    this.responder = responder;
    this.bounceBuffers = bounceBuffers;
    this.copyThreads = copyThreads;
    this.lease =
        new ReadLease(
            request.maxBytes(),
            RequestHandler.MAX_RANGES,
            buffer -> !request.direct() || isReachable(buffer.extent()));
  }

  void start(StoredShuffle shuffle) {
    response = shuffle.lease(request.ranges(), lease);
    // Descriptors of device blocks are small, and must not queue for a bounce buffer behind data.
    chooseCopies(!request.direct() && lease.slices().size() > 1 && !shuffle.hasDeviceBlocks());
    if (toCopy.isEmpty()) {
      dispatch();
      return;
    }
    bounceBuffers.acquire(
        responder.peerId(),
        copiedBytes,
        buffer -> {
          bounceBuffer = buffer;
          if (buffer == null) {
            refuse("it cannot register memory to stage blocks in; raise ulimit -l there");
          } else {
            dispatch();
          }
        });
  }

  private boolean isReachable(@Nullable Extent extent) {
    return extent != null && responder.reaches(extent.slab());
  }

  private void chooseCopies(boolean gathersSmallSlices) {
    boolean required = false;
    for (Slice slice : lease.slices()) {
      boolean reachable = isReachable(slice.extent()) && !request.codec().isCompressed();
      if (!reachable || (gathersSmallSlices && slice.length() < SMALL_SLICE_BYTES)) {
        required |= !reachable;
        toCopy.add(slice);
        copiedBytes += slice.length();
      }
    }
    // Reads from a slow disk may hold all bounce buffers, and an optional copy must not wait.
    if (!required && !toCopy.isEmpty() && !bounceBuffers.hasRoom(responder.peerId(), copiedBytes)) {
      toCopy.clear();
    }
  }

  /** Responds on this thread if that is quick, and else on a copy thread. */
  private void dispatch() {
    boolean slow =
        request.codec().isCompressed()
            || lease.slices().stream().anyMatch(Slice::hasChecksums)
            || toCopy.stream().anyMatch(slice -> slice.hostAddress() == 0);
    if (!slow) {
      respond();
      return;
    }
    try {
      copyThreads.execute(this::respond);
    } catch (RejectedExecutionException stopping) {
      refuse("it is stopping");
    }
  }

  private void respond() {
    List<Range> ranges;
    try {
      if (bounceBuffer != null) {
        ReadLease.copy(toCopy, bounceBuffer.address());
        Counter.STAGED.addForShuffle(request.shuffleId(), copiedBytes);
      }
      ranges =
          bounceBuffer != null && request.codec().isCompressed()
              ? compress(bounceBuffer)
              : verifiedRanges();
    } catch (CorruptBlockException e) {
      // Report them as missing: a refusal would blame UCX, and no other route has better bytes.
      release();
      responder.respond(FetchResponse.of(Cursor.MISSING, 0).encode(), List.of(), () -> {});
      return;
    } catch (IOException | RuntimeException e) {
      refuse("it cannot read its own blocks: " + e);
      return;
    }
    responder.respond(response.encode(), ranges, this::release);
  }

  /** The buffer holds all the bytes, so the stored ones need not stay pinned while they travel. */
  private List<Range> compress(Extent buffer) throws IOException {
    lease.close();
    ChunkTable table =
        LinkCompression.compress(
            buffer.address(), copiedBytes, request.isFramed(), request.codec());
    response = response.with(table);
    bounceBuffers.trim(responder.peerId(), buffer, table.sentBytes());
    return List.of(new Range(buffer, 0, table.sentBytes()));
  }

  /** Lists where the bytes are. Copied slices that follow each other share one range. */
  private List<Range> verifiedRanges() throws IOException {
    List<Range> ranges = new ArrayList<>();
    int nextCopy = 0;
    int copiesStart = 0;
    int copiesEnd = 0;
    for (Slice slice : lease.slices()) {
      if (nextCopy < toCopy.size() && toCopy.get(nextCopy) == slice) {
        nextCopy++;
        copiesEnd += slice.length();
      } else {
        slice.verify();
        addCopies(ranges, copiesStart, copiesEnd);
        copiesStart = copiesEnd;
        ranges.add(new Range(requireNonNull(slice.extent()), slice.offset(), slice.length()));
      }
    }
    addCopies(ranges, copiesStart, copiesEnd);
    return ranges;
  }

  private void addCopies(List<Range> ranges, int start, int end) {
    if (end > start) {
      ranges.add(new Range(requireNonNull(bounceBuffer), start, end - start));
    }
  }

  private void refuse(String reason) {
    release();
    responder.refuse(reason);
  }

  private void release() {
    lease.close();
    if (bounceBuffer != null) {
      bounceBuffers.release(responder.peerId(), bounceBuffer);
    }
  }
}
