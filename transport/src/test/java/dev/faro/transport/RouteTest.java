package dev.faro.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.faro.memory.MemoryKind;
import dev.faro.memory.Target;
import dev.faro.transport.ucx.Link;
import dev.faro.transport.ucx.ProbeResult;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteTest {
  /**
   * An end is its host's letter, then: g a GPU, r an RDMA card, d GPUDirect, p on-demand paging.
   */
  @ParameterizedTest
  @CsvSource({
    // source, owner, asker, lands if there is room on the device, lands if there is none
    "HOST,    A,     A,    HOST,   HOST",
    "HOST,    Agrd,  Bgrd, HOST,   HOST",
    "DEVICE,  Ag,    Ag,   DEVICE, ",
    "DEVICE,  Ag,    A,    ,",
    "DEVICE,  A,     Ag,   ,",
    "DEVICE,  Ag,    Bg,   ,",
    "DEVICE,  Agr,   Bgrd, ,",
    "DEVICE,  Agrd,  Bg,   ,",
    "DEVICE,  Agrd,  Bgrd, DEVICE, HOST",
    "DEVICE,  Agrd,  Br,   HOST,   HOST",
    "MANAGED, Agrdp, Agrd, ,",
    "MANAGED, Agrd,  Bgrd, ,",
    "MANAGED, Agrdp, Bg,   ,",
    "MANAGED, Agrp,  Br,   HOST,   HOST",
    "MANAGED, Agrdp, Bgrd, DEVICE, HOST",
  })
  void getsDirectlyOnlyWhereTheWayIsNative(
      MemoryKind source, String owner, String asker, MemoryKind withDevice, MemoryKind without) {
    assertThat(
            Route.choose(
                source, end(owner), end(asker), Set.of(MemoryKind.HOST, MemoryKind.DEVICE)))
        .isEqualTo(withDevice == null ? null : new Route(source, withDevice));
    assertThat(Route.choose(source, end(owner), end(asker), Set.of(MemoryKind.HOST)))
        .isEqualTo(without == null ? null : new Route(source, without));
  }

  @Test
  void aProbeThatWasEmulatedRulesAGpuRouteOut() {
    Route device = new Route(MemoryKind.DEVICE, MemoryKind.DEVICE);

    assertThat(
            Stream.of(Link.values())
                .filter(link -> device.isConfirmedBy(new ProbeResult(link, false))))
        .containsOnly(Link.RDMA, Link.CUDA_IPC);
    assertThat(Link.values())
        .noneMatch(link -> device.isConfirmedBy(new ProbeResult(link, true)))
        .allMatch(link -> Route.HOST.isConfirmedBy(new ProbeResult(link, true)));
  }

  @Property(seed = "13", tries = 100)
  void abilitiesSurviveInAnAddress(@ForAll long host, @ForAll @IntRange(max = 31) int flags) {
    Capabilities abilities = Capabilities.of(host, flags);

    assertThat(
            PeerAddress.fromBytes(new PeerAddress(1, 2, abilities, new byte[1]).toBytes())
                .abilities)
        .isEqualTo(abilities);
  }

  @Property(seed = "14", tries = 500)
  void everyOfferedByteGoesToItsOwnOffsetOrTheOfferIsRefused(
      @ForAll @Size(max = 6) List<@IntRange(min = 1, max = 20) Integer> offered,
      @ForAll @Size(max = 6) List<@IntRange(min = 1, max = 30) Integer> room)
      throws ProtocolException {
    List<Long> sources = new ArrayList<>();
    List<Long> places = new ArrayList<>();
    List<Message.RemoteRange> stretches = new ArrayList<>();
    List<Target> targets = new ArrayList<>();
    for (int length : offered) {
      long start = 100L * stretches.size();
      stretches.add(new Message.RemoteRange(0, start, length));
      LongStream.range(start, start + length).forEach(sources::add);
    }
    for (int length : room) {
      long start = 100L * targets.size();
      targets.add(new Target(MemoryKind.HOST, start, length, null));
      LongStream.range(start, start + length).forEach(places::add);
    }
    var offer =
        new Message.MetadataResponse(
            new byte[0],
            List.of(new Message.RemoteSlab(0, MemoryKind.HOST, 0, 1000, new byte[1])),
            stretches);
    TransferRequest order =
        new TransferRequest(new byte[0], targets, List.of(), false, Duration.ZERO);
    Map<MemoryKind, Route> routes = Map.of(MemoryKind.HOST, Route.HOST);

    if (sources.size() > places.size()) {
      assertThatThrownBy(() -> Scatter.plan(offer, order, routes))
          .isInstanceOf(ProtocolException.class);
      return;
    }
    int next = 0;
    for (Scatter.Step step : Scatter.plan(offer, order, routes)) {
      for (int i = 0; i < step.target().length(); i++, next++) {
        assertThat(step.remoteAddress() + i).isEqualTo(sources.get(next));
        assertThat(step.target().address() + i).isEqualTo(places.get(next));
      }
    }
    assertThat(next).isEqualTo(sources.size());
  }

  private static Capabilities end(String words) {
    return new Capabilities(
        words.charAt(0),
        true,
        words.contains("g"),
        words.contains("r"),
        words.contains("d"),
        words.contains("p"));
  }
}
