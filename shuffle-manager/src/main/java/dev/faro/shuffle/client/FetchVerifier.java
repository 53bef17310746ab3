package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.CorruptBlockException;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks a whole fetch before any of it is delivered, so that a bad one can be repeated with no
 * record lost or duplicated.
 *
 * <p>Gets are one-sided, so only the reader can detect that it read stale memory: every frame must
 * be intact and be the next one of its map, and the blocks must be as many as the driver listed.
 * Device bytes have no frames. Their source verifies the contents, and only their length is
 * checked.
 */
final class FetchVerifier {
  /** The estimate of a range whose first block did not fit its limit grows by this factor. */
  private static final int ESTIMATE_GROWTH = 8;

  private static final long MAX_ESTIMATE_BYTES = 1L << 40;

  /** What is left to request. */
  final List<PendingRange> unfinished = new ArrayList<>();

  /** Whether the fetch ends within a block, which is then the first of {@link #unfinished}. */
  boolean endsWithinBlock;

  long blocks;
  long payloadBytes;
  private final int shuffleId;
  private final FrameIterator frames;

  FetchVerifier(FetchRequest request, List<PendingRange> ranges, FetchResult result)
      throws IOException {
    this.shuffleId = request.shuffleId();
    this.frames = new FrameIterator(result.chunks());
    FetchResponse response = result.response();
    if (response.count() > ranges.size()) {
      throw corrupt(ranges.get(0), "holds more than was asked for");
    }
    for (int i = 0; i < response.count(); i++) {
      PendingRange range = ranges.get(i);
      if (response.cursors()[i] == Cursor.MISSING) {
        throw new MissingBlockException(range);
      }
      // Only the last range may stop short of its end, or of the end of a block.
      if (endsWithinBlock || (range instanceof PendingRange.Bytes && !unfinished.isEmpty())) {
        throw corrupt(range, "interrupts another block");
      }
      PendingRange rest =
          range instanceof PendingRange.Frames expected
              ? checkFrames(expected, response.cursors()[i], response.lengths()[i])
              : checkBytes(
                  (PendingRange.Bytes) range, response.cursors()[i], response.lengths()[i]);
      if (rest != null) {
        endsWithinBlock = rest.isWithinBlock();
        unfinished.add(endsWithinBlock ? 0 : unfinished.size(), rest);
      }
    }
    checkTotal(request, ranges.get(0), result);
    unfinished.addAll(ranges.subList(response.count(), ranges.size()));
  }

  private void checkTotal(FetchRequest request, PendingRange first, FetchResult result)
      throws CorruptBlockException {
    boolean framed = first instanceof PendingRange.Frames;
    if (framed
        ? frames.hasNext()
        : payloadBytes != result.chunks().stream().mapToLong(FetchResult.Chunk::length).sum()) {
      throw corrupt(first, "is not as long as its response says");
    }
    // Only a direct fetch may return nothing. Any other would be repeated for ever.
    if (!framed && payloadBytes == 0 && !request.direct()) {
      throw corrupt(first, "is empty");
    }
  }

  private @Nullable PendingRange checkBytes(PendingRange.Bytes expected, long cursor, int length)
      throws CorruptBlockException {
    ByteRange range = expected.range();
    boolean whole = length == range.length();
    if (length > range.length() || cursor != (whole ? Cursor.END : range.position() + length)) {
      throw corrupt(expected, "has another length than was asked for");
    }
    payloadBytes += length;
    return whole ? null : expected.after(length);
  }

  private @Nullable PendingRange checkFrames(PendingRange.Frames expected, long cursor, int length)
      throws CorruptBlockException {
    FrameRange range = expected.range();
    int partition = expected.lastPartition();
    int sequence = expected.nextSequence();
    int blocksLeft = expected.blocksLeft();
    for (int left = length; left != 0; ) {
      if (left < 0 || !frames.hasNext() || !frames.nextIsIntact()) {
        throw corrupt(expected, "fails its checksum");
      }
      long frame = frames.next();
      if (Frame.partition(frame) > partition && Frame.partition(frame) < range.endPartition()) {
        partition = Frame.partition(frame);
        sequence = 0;
        blocksLeft--;
      }
      if (Frame.shuffleId(frame) != shuffleId
          || Frame.mapId(frame) != range.mapId()
          || Frame.partition(frame) != partition
          || Frame.sequence(frame) != sequence++) {
        throw corrupt(expected, "belongs elsewhere");
      }
      payloadBytes += Frame.rawBytes(frame);
      left -= Frame.length(frame);
    }
    blocks += expected.blocksLeft() - blocksLeft;
    if (cursor == Cursor.END) {
      if (blocksLeft != 0) {
        throw corrupt(expected, "is " + blocksLeft + " blocks short of what the driver lists");
      }
      return null;
    }
    if (cursor < range.cursor() || Cursor.partition(cursor) >= range.endPartition()) {
      throw corrupt(expected, "goes on outside what was asked for");
    }
    long estimate =
        length == 0
            ? expected.estimatedBytes() * ESTIMATE_GROWTH
            : Math.max(length, expected.estimatedBytes() - length);
    return new PendingRange.Frames(
        new FrameRange(range.mapId(), cursor, range.endPartition()),
        expected.mapIndex(),
        blocksLeft,
        partition,
        sequence,
        Math.min(estimate, MAX_ESTIMATE_BYTES),
        false);
  }

  private static CorruptBlockException corrupt(PendingRange range, String problem) {
    return new CorruptBlockException(range.range().mapId(), problem);
  }
}
