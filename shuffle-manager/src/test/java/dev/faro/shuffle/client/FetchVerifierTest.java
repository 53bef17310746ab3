package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Target;
import dev.faro.shuffle.protocol.ByteRange;
import dev.faro.shuffle.protocol.Codec;
import dev.faro.shuffle.protocol.CorruptBlockException;
import dev.faro.shuffle.protocol.Cursor;
import dev.faro.shuffle.protocol.FetchRequest;
import dev.faro.shuffle.protocol.FetchResponse;
import dev.faro.shuffle.protocol.Frame;
import dev.faro.shuffle.protocol.FrameRange;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The reader has asked shuffle 1 for map 7's two blocks in partitions 2 to 4. */
class FetchVerifierTest {
  private static final PendingRange ASKED =
      new PendingRange.Frames(new FrameRange(7, Cursor.of(2, 0), 5), 0, 2, 1, -1, 1000, true);

  private final long buffer = RawMemory.allocate(4096);
  private int length;

  FetchVerifierTest() throws IOException {}

  @AfterEach
  void free() {
    RawMemory.free(buffer);
  }

  @Test
  void acceptsExactlyWhatWasAskedFor() throws IOException {
    FetchVerifier verified =
        add(1, 7, 2, 0).add(1, 7, 2, 1).add(1, 7, 4, 0).verify(ASKED, Cursor.END);

    assertThat(verified.blocks).isEqualTo(2);
    assertThat(verified.payloadBytes).isEqualTo(30);
    assertThat(verified.unfinished).isEmpty();
  }

  @Test
  void expectsTheRestOfABlockInTheNextFetch() throws IOException {
    FetchVerifier first = add(1, 7, 2, 0).verify(ASKED, Cursor.of(2, 1));
    assertThat(first.endsWithinBlock).isTrue();
    PendingRange rest = first.unfinished.get(0);

    assertThatThrownBy(() -> add(1, 7, 2, 0).add(1, 7, 4, 0).verify(rest, Cursor.END))
        .isInstanceOf(CorruptBlockException.class);
    assertThat(add(1, 7, 2, 1).add(1, 7, 4, 0).verify(rest, Cursor.END).unfinished).isEmpty();
  }

  @Test
  void refusesIntactFramesOfAnotherShuffleMapOrPartition() {
    assertCorrupt(add(2, 7, 2, 0).add(1, 7, 4, 0));
    assertCorrupt(add(1, 8, 2, 0).add(1, 7, 4, 0));
    assertCorrupt(add(1, 7, 1, 0).add(1, 7, 4, 0));
    assertCorrupt(add(1, 7, 2, 0).add(1, 7, 5, 0));
  }

  @Test
  void refusesLostRepeatedAndSurplusFrames() {
    assertCorrupt(add(1, 7, 2, 0));
    assertCorrupt(add(1, 7, 2, 1).add(1, 7, 4, 0));
    assertCorrupt(add(1, 7, 2, 0).add(1, 7, 2, 0).add(1, 7, 4, 0));
    assertCorrupt(add(1, 7, 2, 0).add(1, 7, 3, 0).add(1, 7, 4, 0));
  }

  @Test
  void refusesAFlippedByte() {
    add(1, 7, 2, 0).add(1, 7, 4, 0);
    RawMemory.view(buffer, length).put(length - 1, (byte) 1);

    assertCorrupt(this);
  }

  @Test
  void tellsALostMapFromCorruption() {
    assertThatThrownBy(() -> verify(ASKED, Cursor.MISSING))
        .isInstanceOf(MissingBlockException.class);
  }

  @Test
  void returnsTheRestOfAByteRange() throws IOException {
    length = 40;

    assertThat(verify(bytes(100), 64 + 40).unfinished).containsExactly(bytes(100).after(40));
  }

  @Test
  void refusesBytesOfAnotherLengthThanRequested() {
    for (long[] lengthAndCursor :
        new long[][] {{40, Cursor.END}, {40, 64}, {101, Cursor.END}, {0, 64}}) {
      length = (int) lengthAndCursor[0];
      assertThatThrownBy(() -> verify(bytes(100), lengthAndCursor[1]))
          .isInstanceOf(CorruptBlockException.class);
    }
  }

  private static PendingRange.Bytes bytes(int length) {
    return new PendingRange.Bytes(
        new ByteRange(7, 64, length), 0, 2, new Target(MemoryKind.DEVICE, 1 << 20, length, null));
  }

  private FetchVerifierTest add(int shuffleId, long mapId, int partition, int sequence) {
    long frame = buffer + length;
    Frame.identify(frame, shuffleId, mapId, partition, sequence);
    RawMemory.copy(new byte[10], 0, Frame.payload(frame), 10);
    length += Frame.finish(frame, Codec.RAW, 10, 10);
    return this;
  }

  /** Empties the buffer for the next frames. */
  private FetchVerifier verify(PendingRange asked, long cursor) throws IOException {
    var result =
        new FetchResult(
            FetchResponse.of(cursor, length), List.of(new FetchResult.Chunk(buffer, length)));
    length = 0;
    return new FetchVerifier(
        new FetchRequest(1, 4096, List.of(asked.range())), List.of(asked), result);
  }

  private static void assertCorrupt(FetchVerifierTest filled) {
    assertThatThrownBy(() -> filled.verify(ASKED, Cursor.END))
        .isInstanceOf(CorruptBlockException.class);
  }
}
