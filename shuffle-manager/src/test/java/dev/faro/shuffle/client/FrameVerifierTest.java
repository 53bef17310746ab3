package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.RawMemory;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.Frame;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The reader has asked shuffle 1 for map 7's two blocks in partitions 2 to 4. */
class FrameVerifierTest {
  private static final PendingRange ASKED =
      new PendingRange(new FetchRequest.Slice(7, Cursor.of(2, 0), 5), 0, 2, 1, -1, 1000);

  private final long window = RawMemory.allocate(4096);
  private int length;

  FrameVerifierTest() throws IOException {}

  @AfterEach
  void free() {
    RawMemory.free(window);
  }

  @Test
  void acceptsExactlyWhatWasAskedFor() throws IOException {
    FrameVerifier inspection =
        add(1, 7, 2, 0).add(1, 7, 2, 1).add(1, 7, 4, 0).inspect(ASKED, Cursor.END);

    assertThat(inspection.blocks).isEqualTo(2);
    assertThat(inspection.payloadBytes).isEqualTo(30);
    assertThat(inspection.unfinished).isEmpty();
  }

  @Test
  void expectsTheRestOfABlockInTheNextWindow() throws IOException {
    FrameVerifier first = add(1, 7, 2, 0).inspect(ASKED, Cursor.of(2, 1));
    assertThat(first.endsWithinBlock).isTrue();
    PendingRange rest = first.unfinished.get(0);

    assertThatThrownBy(() -> add(1, 7, 2, 0).add(1, 7, 4, 0).inspect(rest, Cursor.END))
        .isInstanceOf(FrameVerifier.Damaged.class);
    assertThat(add(1, 7, 2, 1).add(1, 7, 4, 0).inspect(rest, Cursor.END).unfinished).isEmpty();
  }

  @Test
  void refusesIntactFramesOfAnotherShuffleMapOrPartition() {
    assertDamaged(add(2, 7, 2, 0).add(1, 7, 4, 0));
    assertDamaged(add(1, 8, 2, 0).add(1, 7, 4, 0));
    assertDamaged(add(1, 7, 1, 0).add(1, 7, 4, 0));
    assertDamaged(add(1, 7, 2, 0).add(1, 7, 5, 0));
  }

  @Test
  void refusesLostRepeatedAndSurplusFrames() {
    assertDamaged(add(1, 7, 2, 0));
    assertDamaged(add(1, 7, 2, 1).add(1, 7, 4, 0));
    assertDamaged(add(1, 7, 2, 0).add(1, 7, 2, 0).add(1, 7, 4, 0));
    assertDamaged(add(1, 7, 2, 0).add(1, 7, 3, 0).add(1, 7, 4, 0));
  }

  @Test
  void refusesAFlippedByte() {
    add(1, 7, 2, 0).add(1, 7, 4, 0);
    RawMemory.view(window, length).put(length - 1, (byte) 1);

    assertDamaged(this);
  }

  @Test
  void tellsALostMapFromDamage() {
    assertThatThrownBy(() -> inspect(ASKED, Cursor.MISSING))
        .isInstanceOf(FrameVerifier.Missing.class);
  }

  private FrameVerifierTest add(int shuffleId, long mapId, int partition, int sequence) {
    long frame = window + length;
    Frame.identify(frame, shuffleId, mapId, partition, sequence);
    RawMemory.copy(new byte[10], 0, Frame.payload(frame), 10);
    length += Frame.seal(frame, Codec.RAW, 10, 10);
    return this;
  }

  /** Empties the window for the next frames. */
  private FrameVerifier inspect(PendingRange asked, long cursor) throws IOException {
    FetchResponse reply = new FetchResponse(new long[] {cursor}, new int[] {length});
    var contents = new Fetch.Contents(reply, List.of(new Fetch.Chunk(window, length)));
    length = 0;
    return new FrameVerifier(1, List.of(asked), contents);
  }

  private static void assertDamaged(FrameVerifierTest filled) {
    assertThatThrownBy(() -> filled.inspect(ASKED, Cursor.END))
        .isInstanceOf(FrameVerifier.Damaged.class);
  }
}
