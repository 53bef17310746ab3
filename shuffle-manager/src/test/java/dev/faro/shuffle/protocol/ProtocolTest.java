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
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import org.junit.jupiter.api.Test;
import scala.Option;

class ProtocolTest {
  @Provide
  Arbitrary<FetchRequest.Slice> slices() {
    return Combinators.combine(
            Arbitraries.longs().between(0, (1L << 40) - 1),
            Arbitraries.integers().between(0, 1 << 24),
            Arbitraries.integers().between(0, (1 << 21) - 1),
            Arbitraries.integers().between(1, 1000))
        .as(
            (map, first, segment, count) ->
                new FetchRequest.Slice(map, Cursor.of(first, segment), first + count));
  }

  @Provide
  Arbitrary<FetchRequest> requests() {
    return Combinators.combine(
            Arbitraries.integers().greaterOrEqual(0),
            Arbitraries.integers().between(Frame.MAX_BYTES, FetchRequest.MAX_WINDOW_BYTES),
            slices().list().ofMinSize(1).ofMaxSize(5))
        .as(FetchRequest::new);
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
  void aDamagedRequestIsRefusedOrWithinTheLimits(
      @ForAll("requests") FetchRequest request,
      @ForAll @IntRange(max = 200) int at,
      @ForAll byte value) {
    byte[] bytes = request.encode();
    bytes[at % bytes.length] = value;
    try {
      FetchRequest decoded = FetchRequest.decode(bytes);
      assertThat(decoded.limitBytes()).isBetween(Frame.MAX_BYTES, FetchRequest.MAX_WINDOW_BYTES);
      assertThat(decoded.slices())
          .allMatch(s -> s.cursor() >= 0 && Cursor.partition(s.cursor()) < s.endPartition());
    } catch (ProtocolException refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }

  @Property(seed = "7", tries = 3000)
  void noiseIsRefusedOrAReplyWithinTheLimits(@ForAll @Size(max = 12) byte[] bytes) {
    try {
      FetchResponse reply = FetchResponse.decode(bytes);
      assertThat(Arrays.stream(reply.cursors())).allMatch(cursor -> cursor >= Cursor.MISSING);
      assertThat(Arrays.stream(reply.lengths()))
          .allMatch(length -> length >= 0 && length <= FetchRequest.MAX_WINDOW_BYTES);
    } catch (ProtocolException refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }

  @Test
  void hasTheDocumentedLayouts() throws Exception {
    var request =
        new FetchRequest(7, 1 << 21, List.of(new FetchRequest.Slice(9, Cursor.of(2, 1), 5)));
    assertThat(request.encode()).containsExactly(0, 7, -128, -128, -128, 1, 1, 9, 2, 1, 5);

    FetchResponse reply = FetchResponse.decode(new byte[] {2, 1, 40, 3, 0});
    assertThat(reply.cursors()).containsExactly(Cursor.END, Cursor.MISSING);
    assertThat(reply.lengths()).containsExactly(40, 0);
    assertThat(reply.encode()).containsExactly(2, 1, 40, 3, 0);
  }

  @Property(seed = "8", tries = 300)
  void aRequestSurvivesAsTheNameOfABlock(
      @ForAll("slices") FetchRequest.Slice slice,
      @ForAll @IntRange(min = 1, max = FetchRequest.MAX_WINDOW_BYTES) int limit) {
    long start = Cursor.of(Cursor.partition(slice.cursor()), 0);
    var whole = new FetchRequest.Slice(slice.mapId(), start, slice.endPartition());

    for (NettyRequest request :
        List.of(NettyRequest.ofAnyPart(3, slice), NettyRequest.ofWholeBlocks(3, whole, limit))) {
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
    assertThat(cardIn("/rack-1")).isNull();
    for (String damaged : List.of("faro2:5:not base64", "faro2:5:AAAA", "faro2:", "faro2:x:")) {
      assertThat(cardIn(damaged)).isEqualTo(new ExecutorAddress(1, null, false));
    }
    assertThat(cardIn("faro1:AAAAAAAAAAAAAAAA")).isEqualTo(new ExecutorAddress(1, null, true));
  }

  @Test
  void aCardKeepsTheOwnersPortBesideTheServices() {
    BlockManagerId service = BlockManagerId.apply("1", "host", 7337, Option.empty());
    assertThat(ExecutorAddress.read(ExecutorAddress.stamp(service, 4000, null)))
        .isEqualTo(new ExecutorAddress(4000, null, false));
  }

  private static ExecutorAddress cardIn(String topology) {
    return ExecutorAddress.read(BlockManagerId.apply("1", "host", 1, Option.apply(topology)));
  }

  @Property(seed = "15", tries = 500)
  void aRequestForBodiesSurvivesBothRoutes(
      @ForAll @LongRange(max = (1L << 40) - 1) long mapId,
      @ForAll @LongRange(max = 1L << 60) long position,
      @ForAll @IntRange(min = 1, max = SparkBodyRequest.MAX_BYTES) int length)
      throws Exception {
    var range = new ByteRange(mapId, position, length);
    var byGet = new BodyRequest(3, true, List.of(range, range));
    BlockId id = BlockId.apply(new SparkBodyRequest(3, range).toBlockId().name());

    assertThat(BodyRequest.decode(byGet.encode())).isEqualTo(byGet);
    assertThat(SparkBodyRequest.from(id)).isEqualTo(new SparkBodyRequest(3, range));
    assertThat(NettyRequest.from(id)).isNull();
  }

  @Property(seed = "16", tries = 3000)
  void aDamagedRequestForBodiesNeverAsksToStageMoreThanAWindow(
      @ForAll @IntRange(max = 40) int at, @ForAll byte value) {
    var range = new ByteRange(1, 1 << 30, FetchRequest.MAX_WINDOW_BYTES / 2);
    byte[] bytes = new BodyRequest(3, true, List.of(range, range)).encode();
    bytes[at % bytes.length] = value;
    try {
      BodyRequest decoded = BodyRequest.decode(bytes);
      assertThat(decoded.bytes()).isBetween(1L, (long) FetchRequest.MAX_WINDOW_BYTES);
    } catch (ProtocolException refused) {
      assertThat(refused.getMessage()).isNotBlank();
    }
  }
}
