package dev.faro.shuffle.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class BytePlanesTest {
  private final BytePlanes planes = new BytePlanes();

  @Test
  void hasTheDocumentedLayout() {
    ByteBuffer rows = ByteBuffer.allocate(8 * 12 + 1).order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < 8; row++) {
      rows.putInt(8).putLong(0x0100 + row);
    }
    rows.put((byte) 9);
    ByteBuffer expected = ByteBuffer.allocate(6 + 8 * 12 + 1);
    expected.put(new byte[] {0, 0, 1, 0, 1, 0}).putLong(0x0808080808080808L);
    expected.position(6 + 4 * 8).putLong(0x0001020304050607L).putLong(0x0101010101010101L);
    expected.put(6 + 8 * 12, (byte) 9);

    assertThat(encode(rows.array())).isEqualTo(expected.array());
  }

  @Property(seed = "31", tries = 300)
  void rowsThatAreCutAtBothEndsAreFoundAndComeBack(
      @ForAll @IntRange(min = 1, max = 70) int numbers,
      @ForAll @IntRange(max = 5) int strings,
      @ForAll long seed)
      throws ProtocolException {
    SplittableRandom random = new SplittableRandom(seed);
    byte[] rows = TestRows.of(numbers, strings, 20_000, random);
    byte[] cut = Arrays.copyOfRange(rows, 4 * random.nextInt(500), 20_000 - random.nextInt(500));

    byte[] encoded = encode(cut);

    assertThat(encoded).isNotNull();
    assertThat(decode(encoded)).isEqualTo(cut);
  }

  /** Small multiples of eight, so that many places look like the start of a row. */
  @Property(seed = "32", tries = 500)
  void bytesThatOnlyLookLikeRowsComeBack(@ForAll @IntRange(max = 2000) int words, @ForAll long seed)
      throws ProtocolException {
    SplittableRandom random = new SplittableRandom(seed);
    ByteBuffer noise = ByteBuffer.allocate(4 * words).order(ByteOrder.LITTLE_ENDIAN);
    while (noise.hasRemaining()) {
      noise.putInt(random.nextInt(20) == 0 ? random.nextInt() : 8 * random.nextInt(1, 6));
    }

    byte[] encoded = encode(noise.array());

    assertThat(encoded == null ? noise.array() : decode(encoded)).isEqualTo(noise.array());
  }

  @Property(seed = "33", tries = 2000)
  void damagedPlanesAreRefusedOrKeepTheirLength(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    byte[] rows = TestRows.of(2, 1, 1000, random);
    byte[] encoded = encode(rows);
    encoded[random.nextInt(random.nextBoolean() ? 6 : 100)] = (byte) random.nextInt();
    try {
      assertThat(decode(encoded)).hasSameSizeAs(rows);
    } catch (ProtocolException refused) {
      assertThat(refused).hasMessageContaining("longer than their data");
    }
  }

  private byte[] encode(byte[] bytes) {
    byte[] encoded = new byte[bytes.length + BytePlanes.HEADER_BYTES];
    return planes.encode(bytes, bytes.length, encoded) ? encoded : null;
  }

  private static byte[] decode(byte[] encoded) throws ProtocolException {
    byte[] bytes = new byte[encoded.length - BytePlanes.HEADER_BYTES];
    new BytePlanes().decode(encoded, bytes.length, bytes);
    return bytes;
  }
}
