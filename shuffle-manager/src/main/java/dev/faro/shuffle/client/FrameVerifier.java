package dev.faro.shuffle.client;

import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks a whole window before any of it is delivered, so that a bad one can be fetched again with
 * no record lost or repeated. No owner sees a get, so only this tells stale memory from a block:
 * every frame must be intact, be the very next of the map that was asked for, and the blocks must
 * be as many as the driver listed.
 */
final class FrameVerifier {
  /** How much larger to guess a slice whose first block did not fit its limit. */
  private static final int REGUESS = 8;

  /** What is left to ask for. */
  final List<PendingRange> unfinished = new ArrayList<>();

  /** Whether the window ends within a block, which is then the first of {@link #unfinished}. */
  boolean endsWithinBlock;

  long blocks;
  long payloadBytes;

  private final int shuffleId;
  private final FrameIterator frames;

  /** The bytes are not what was asked for. */
  static final class Damaged extends IOException {
    private static final long serialVersionUID = 1;

    Damaged(PendingRange of, String what) {
      super("what came for map " + of.slice().mapId() + " " + what);
    }
  }

  /** The owner says that it does not have a map's output. */
  static final class Missing extends IOException {
    private static final long serialVersionUID = 1;
    final transient PendingRange of;

    Missing(PendingRange of) {
      this(of, "it no longer has the output of map " + of.slice().mapId());
    }

    Missing(PendingRange of, String words) {
      super(words);
      this.of = of;
    }
  }

  FrameVerifier(int shuffleId, List<PendingRange> asked, Fetch.Contents contents)
      throws IOException {
    this.shuffleId = shuffleId;
    this.frames = new FrameIterator(contents.chunks());
    FetchResponse reply = contents.reply();
    if (reply.count() > asked.size()) {
      throw new Damaged(asked.get(0), "holds more than was asked for");
    }
    for (int i = 0; i < reply.count(); i++) {
      if (endsWithinBlock) {
        throw new Damaged(asked.get(i), "interrupts another block");
      }
      PendingRange rest = check(asked.get(i), reply.cursors()[i], reply.lengths()[i]);
      if (rest != null) {
        endsWithinBlock = rest.isWithinBlock();
        unfinished.add(endsWithinBlock ? 0 : unfinished.size(), rest);
      }
    }
    if (frames.hasNext()) {
      throw new Damaged(asked.get(0), "is longer than its owner says");
    }
    unfinished.addAll(asked.subList(reply.count(), asked.size()));
  }

  private @Nullable PendingRange check(PendingRange of, long cursor, int length)
      throws IOException {
    if (cursor == Cursor.MISSING) {
      throw new Missing(of);
    }
    FetchRequest.Slice slice = of.slice();
    int partition = of.lastPartition();
    int sequence = of.nextSequence();
    int blocksLeft = of.blocksLeft();
    for (int left = length; left != 0; ) {
      if (left < 0 || !frames.hasNext() || !frames.nextIsIntact()) {
        throw new Damaged(of, "fails its checksum");
      }
      long frame = frames.next();
      if (Frame.partition(frame) > partition && Frame.partition(frame) < slice.endPartition()) {
        partition = Frame.partition(frame);
        sequence = 0;
        blocksLeft--;
      }
      if (Frame.shuffleId(frame) != shuffleId
          || Frame.mapId(frame) != slice.mapId()
          || Frame.partition(frame) != partition
          || Frame.sequence(frame) != sequence++) {
        throw new Damaged(of, "belongs elsewhere");
      }
      payloadBytes += Frame.rawBytes(frame);
      left -= Frame.length(frame);
    }
    blocks += of.blocksLeft() - blocksLeft;
    if (cursor == Cursor.END) {
      if (blocksLeft != 0) {
        throw new Damaged(of, "is " + blocksLeft + " blocks short of what the driver lists");
      }
      return null;
    }
    if (cursor < slice.cursor() || Cursor.partition(cursor) >= slice.endPartition()) {
      throw new Damaged(of, "goes on outside what was asked for");
    }
    long guess =
        length == 0 ? of.guessBytes() * REGUESS : Math.max(length, of.guessBytes() - length);
    return new PendingRange(
        new FetchRequest.Slice(slice.mapId(), cursor, slice.endPartition()),
        of.mapIndex(),
        blocksLeft,
        partition,
        sequence,
        Math.min(guess, 1L << 40));
  }
}
