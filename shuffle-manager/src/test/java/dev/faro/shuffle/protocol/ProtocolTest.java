package dev.faro.shuffle.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import org.junit.jupiter.api.Test;
import scala.Option;

class ProtocolTest {
  @Provide
  Arbitrary<FrameRange> frameRanges() {
    return Combinators.combine(
            Arbitraries.longs().between(0, (1L << 37) - 1),
            Arbitraries.integers().between(0, 1 << 24),
            Arbitraries.integers().between(0, (1 << 21) - 1),
            Arbitraries.integers().between(1, 1000),
            Arbitraries.of(0, NettyRequest.MAX_SEGMENTS))
        .as(
            (map, first, segment, count, maxSegments) ->
                new FrameRange(map, Cursor.of(first, segment), first + count, maxSegments));
  }

  @Provide
  Arbitrary<ByteRange> byteRanges() {
    return Combinators.combine(
            Arbitraries.longs().between(0, (1L << 37) - 1),
            Arbitraries.longs().between(0, 1L << 60),
            Arbitraries.longs().between(1, NettyRequest.MAX_BYTE_RANGE_BYTES))
        .as(ByteRange::new);
  }

  @Provide
  Arbitrary<FetchRequest> requests() {
    return Combinators.combine(
            Arbitraries.integers().greaterOrEqual(0),
            Arbitraries.integers().between(Frame.MAX_BYTES, FetchRequest.MAX_BUFFERED_BYTES),
            Arbitraries.<BlockRange>oneOf(frameRanges(), byteRanges())
                .list()
                .ofMinSize(1)
                .ofMaxSize(5),
            Arbitraries.of(false, true),
            Arbitraries.of(Codec.ofLinks()))
        .as(
            (id, limit, ranges, direct, codec) ->
                new FetchRequest(id, limit, ranges, direct, direct ? Codec.RAW : codec));
  }

  @Property(seed = "5", tries = 200)
  void aRequestArrivesWholeOrIsRefused(@ForAll("requests") FetchRequest request) throws Exception {
    byte[] bytes = request.encode();

    assertThat(FetchRequest.decode(bytes)).isEqualTo(request);
    for (int length = 0; length <= bytes.length + 1; length++) {
      byte[] other = Arrays.copyOf(bytes, length);
      if (length != bytes.length) {
        assertThatThrownBy(() -> FetchRequest.decode(other)).isInstanceOf(ProtocolException.class);
      }
    }
  }

  @Property(seed = "6", tries = 3000)
  void aCorruptRequestIsRefusedOrWithinTheLimits(
      @ForAll("requests") FetchRequest request,
      @ForAll @IntRange(max = 200) int at,
      @ForAll byte value) {
    byte[] bytes = request.encode();
    bytes[at % bytes.length] = value;
    try {
      FetchRequest decoded = FetchRequest.decode(bytes);
      int most = decoded.direct() ? FetchRequest.MAX_DIRECT_BYTES : FetchRequest.MAX_BUFFERED_BYTES;
      assertThat(decoded.maxBytes()).isBetween(Frame.MAX_BYTES, most);
      assertThat(decoded.ranges())
          .allMatch(
              range ->
                  range instanceof FrameRange frames
                      ? frames.cursor() >= 0
                          && Cursor.partition(frames.cursor()) < frames.endPartition()
                      : ((ByteRange) range).position() >= 0 && ((ByteRange) range).length() > 0);
    } catch (ProtocolException refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }

  @Property(seed = "7", tries = 3000)
  void noiseIsRefusedOrAResponseWithinTheLimits(@ForAll @Size(max = 12) byte[] bytes) {
    try {
      FetchResponse response = FetchResponse.decode(bytes);
      assertThat(Arrays.stream(response.cursors())).allMatch(cursor -> cursor >= Cursor.MISSING);
      assertThat(Arrays.stream(response.lengths()))
          .allMatch(length -> length >= 0 && length <= FetchRequest.MAX_DIRECT_BYTES);
    } catch (ProtocolException refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }

  @Test
  void hasTheDocumentedLayouts() throws Exception {
    var request =
        new FetchRequest(
            7, 1 << 21, List.of(new FrameRange(9, Cursor.of(2, 1), 5), new ByteRange(9, 64, 3)));
    assertThat(request.encode())
        .containsExactly(0, 0, 7, -128, -128, -128, 1, 2, 0, 9, 2, 1, 5, 0, 1, 9, 64, 3);

    FetchResponse response = FetchResponse.decode(new byte[] {2, 1, 40, 3, 0, 1, 40, 20, 1, 99});
    assertThat(response.cursors()).containsExactly(Cursor.END, Cursor.MISSING);
    assertThat(response.lengths()).containsExactly(40, 0);
    assertThat(response.encode()).containsExactly(2, 1, 40, 3, 0, 1, 40, 20, 1, 99);
    assertThat(response.chunks())
        .isEqualTo(new ChunkTable(List.of(new ChunkTable.Chunk(40, 20, 1)), 99));
  }

  @Property(seed = "8", tries = 300)
  void aRequestSurvivesAsTheNameOfABlock(
      @ForAll("frameRanges") FrameRange frames,
      @ForAll("byteRanges") ByteRange bytes,
      @ForAll @IntRange(min = 1, max = 32767) int units,
      @ForAll @IntRange(max = 2) int code) {
    Codec codec = Codec.ofLinks().get(code);
    long start = Cursor.of(Cursor.partition(frames.cursor()), 0);
    var whole = new FrameRange(frames.mapId(), start, frames.endPartition());

    for (NettyRequest request :
        List.of(
            new NettyRequest(3, frames, NettyRequest.PARTIAL_BLOCK_BYTES, codec),
            new NettyRequest(3, whole, units * NettyRequest.LIMIT_UNIT_BYTES, codec),
            new NettyRequest(3, bytes, (int) bytes.length(), codec))) {
      assertThat(NettyRequest.from(BlockId.apply(request.toBlockId(true).name())))
          .isEqualTo(request);
    }
  }

  @Test
  void leavesTheSortShufflesBlocksAlone() {
    assertThat(NettyRequest.from(new ShuffleBlockId(1, 123_456_789_012L, 3))).isNull();
  }

  @Test
  void findsNoAddressInOtherTopologies() {
    assertThat(addressIn("/rack-1")).isNull();
    for (String damaged : List.of("faro3:5:not base64", "faro3:5:AAAA", "faro3:", "faro3:x:")) {
      assertThat(addressIn(damaged)).isEqualTo(new ExecutorAddress(1, null, false));
    }
    assertThat(addressIn("faro1:AAAAAAAAAAAAAAAA")).isEqualTo(new ExecutorAddress(1, null, true));
  }

  @Test
  void anAddressKeepsTheExecutorsPortBesideTheServices() {
    BlockManagerId service = BlockManagerId.apply("1", "host", 7337, Option.empty());
    assertThat(ExecutorAddress.read(ExecutorAddress.addTo(service, 4000, null)))
        .isEqualTo(new ExecutorAddress(4000, null, false));
  }

  private static ExecutorAddress addressIn(String topology) {
    return ExecutorAddress.read(BlockManagerId.apply("1", "host", 1, Option.apply(topology)));
  }
}
