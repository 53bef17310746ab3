package dev.faro.shuffle.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class EncryptionTest {
  private final Encryption encryption = new Encryption(new byte[16]);

  @Property(seed = "19", tries = 200)
  void anyRangeOfAFileCanBeReadAlone(
      @ForAll @Size(min = 100, max = 300) byte[] plain, @ForAll @IntRange(max = 99) int from) {
    Encryption.KeyStream file = encryption.newStream();
    byte[] stored = new byte[plain.length];
    file.apply(0, ByteBuffer.wrap(plain), ByteBuffer.wrap(stored));
    ByteBuffer back = ByteBuffer.allocate(plain.length - from);

    file.apply(from, ByteBuffer.wrap(stored, from, back.capacity()), back);

    assertThat(stored).isNotEqualTo(plain);
    assertThat(back.array()).isEqualTo(Arrays.copyOfRange(plain, from, plain.length));
  }

  @Test
  void equalMessagesLookDifferentAndComeBack() throws ProtocolException {
    ByteBuffer encrypted = encryption.encrypt(ByteBuffer.allocate(32));

    assertThat(encrypted.slice(16, 32))
        .isNotEqualTo(encryption.encrypt(ByteBuffer.allocate(32)).slice(16, 32));
    assertThat(encryption.decrypt(encrypted)).isEqualTo(ByteBuffer.allocate(32));
  }
}
