package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.MemoryKind;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class MessageTest {
  @Provide
  Arbitrary<Message> messages() {
    return Arbitraries.bytes()
        .array(byte[].class)
        .ofMinSize(1)
        .ofMaxSize(40)
        .flatMap(
            bytes ->
                Arbitraries.<Message.Body>of(
                    new Message.Renewal(),
                    new Message.Inquiry(true),
                    new Message.MetadataRequest(
                        true, false, EnumSet.of(MemoryKind.DEVICE), bytes, bytes),
                    new Message.MetadataResponse(
                        bytes,
                        List.of(new Message.RemoteSlab(3, MemoryKind.DEVICE, 4096, 100, bytes)),
                        List.of(new Message.RemoteRange(0, 60, bytes.length))),
                    new Message.Refusal(HexFormat.of().formatHex(bytes)),
                    new Message.Release(true),
                    new Message.Released(false)))
        .map(body -> new Message(1, 2, 3, body));
  }

  @Test
  void hasFixedLayout() {
    Message request =
        new Message(
            1,
            2,
            3,
            new Message.MetadataRequest(
                false,
                true,
                Set.of(MemoryKind.HOST, MemoryKind.MANAGED),
                new byte[] {9},
                new byte[0]));

    assertThat(HexFormat.of().formatHex(request.encode()))
        .startsWith("02%016x%016x%016x".formatted(1, 2, 3) + "000205" + "0000000109" + "00000000");
  }

  @Property(seed = "1", tries = 200)
  void roundTrips(@ForAll("messages") Message message) throws ProtocolException {
    assertThat(Message.decode(message.encode())).usingRecursiveComparison().isEqualTo(message);
  }

  @Property(seed = "2", tries = 500)
  void rejectsTruncation(@ForAll("messages") Message message, @ForAll @IntRange int cut) {
    byte[] bytes = message.encode();

    assertThatThrownBy(() -> Message.decode(Arrays.copyOf(bytes, cut % bytes.length)))
        .isInstanceOf(ProtocolException.class);
  }

  @Property(seed = "3", tries = 3000)
  void rejectsRangesOutsideSlab(
      @ForAll("messages") Message message, @ForAll @IntRange int at, @ForAll byte value) {
    byte[] bytes = message.encode();
    // The checksum is recomputed, so that the decoder's other checks are reached.
    bytes = Arrays.copyOf(bytes, bytes.length - Integer.BYTES);
    bytes[at % bytes.length] = value;
    try {
      if (Message.decode(CrcTrailer.add(bytes)).body()
          instanceof Message.MetadataResponse response) {
        for (Message.RemoteRange range : response.ranges()) {
          long length = response.slabs().get(range.slabIndex()).length();
          assertThat(range.offset()).isBetween(0L, length - range.length());
        }
      }
    } catch (ProtocolException refused) {
      assertThat(refused).hasMessageMatching("(it|its|a|an) .*");
    }
  }

  @Property(seed = "17", tries = 500)
  void rejectsFlippedBit(@ForAll("messages") Message message, @ForAll @IntRange int bit) {
    byte[] bytes = message.encode();
    byte[] address = new PeerAddress(1, 2, Capabilities.of(3, 4), new byte[40]).toBytes();
    bytes[bit / 8 % bytes.length] ^= (byte) (1 << bit % 8);
    address[bit / 8 % address.length] ^= (byte) (1 << bit % 8);

    assertThatThrownBy(() -> Message.decode(bytes)).hasMessageContaining("checksum");
    assertThatThrownBy(() -> PeerAddress.fromBytes(address)).hasMessageContaining("damaged");
  }

  @Test
  void rejectsOtherVersion() {
    assertThatThrownBy(() -> Message.decode(CrcTrailer.add(new byte[] {Message.VERSION + 1})))
        .hasMessageContaining("the same jar");
  }
}
