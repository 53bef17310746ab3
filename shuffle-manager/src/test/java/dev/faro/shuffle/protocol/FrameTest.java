package dev.faro.shuffle.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.RawMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterProperty;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FrameTest {
  private final long frame = RawMemory.allocate(Frame.MAX_BYTES);
  private final ByteBuffer bytes = RawMemory.view(frame, Frame.MAX_BYTES);

  FrameTest() throws IOException {}

  @AfterEach
  @AfterProperty
  void free() {
    RawMemory.free(frame);
  }

  @Test
  void hasTheDocumentedLayout() {
    Frame.identify(frame, 1, 2, 3, 4);
    bytes.put(Frame.HEADER_BYTES, new byte[] {9, 8});

    byte[] finished = new byte[Frame.finish(frame, Codec.RAW, 2, 2)];
    bytes.get(0, finished);

    assertThat(HexFormat.of().formatHex(finished, 4, finished.length))
        .isEqualTo(
            "01000000"
                + "0200000000000000"
                + "03000000"
                + "04000000"
                + "02000000"
                + "02000010"
                + "0908");
  }

  @Property(seed = "3", tries = 200)
  void everyCodecGivesThePayloadBack(
      @ForAll Codec codec,
      @ForAll @IntRange(min = 1, max = Frame.MAX_PAYLOAD_BYTES) int length,
      @ForAll @IntRange(min = 1, max = 256) int alphabet)
      throws IOException {
    byte[] payload = payload(length, alphabet);
    int finished = writeFrame(codec, payload);

    assertThat(finished).isLessThanOrEqualTo(Frame.HEADER_BYTES + length);
    assertThat(Frame.isIntact(frame, finished)).isTrue();
    byte[] back = new byte[length];
    try (Decompressor decompressor = new Decompressor()) {
      if (Frame.codec(frame).isCompressed()) {
        back = Arrays.copyOf(decompressor.decompress(frame), length);
      } else {
        bytes.get(Frame.HEADER_BYTES, back);
      }
    }
    assertThat(back).isEqualTo(payload);
  }

  @Property(seed = "4", tries = 20)
  void anyFlippedBitOrMissingByteShows(
      @ForAll Codec codec, @ForAll @IntRange(min = 1, max = 200) int length) throws IOException {
    int finished = writeFrame(codec, payload(length, 2));

    for (int at = 0; at < finished; at++) {
      assertThat(Frame.isIntact(frame, at)).isFalse();
      byte right = bytes.get(at);
      for (int bit = 0; bit < 8; bit++) {
        bytes.put(at, (byte) (right ^ 1 << bit));
        assertThat(Frame.isIntact(frame, finished)).isFalse();
      }
      bytes.put(at, right);
    }
  }

  private int writeFrame(Codec codec, byte[] payload) throws IOException {
    Frame.identify(frame, 1, 2, 3, 4);
    bytes.put(Frame.HEADER_BYTES, payload);
    try (Compressor compressor = new Compressor(codec, 1)) {
      return compressor.finish(frame, payload.length);
    }
  }

  private static byte[] payload(int length, int alphabet) {
    Random random = new Random(length);
    byte[] payload = new byte[length];
    for (int i = 0; i < length; i++) {
      payload[i] = (byte) random.nextInt(alphabet);
    }
    return payload;
  }
}
