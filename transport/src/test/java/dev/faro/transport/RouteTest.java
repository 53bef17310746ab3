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
   * A peer is its host's letter, then: g a GPU, r an RDMA card, d GPUDirect, p on-demand paging.
   */
  @ParameterizedTest
  @CsvSource({
    // source, server, client, destination with device targets, destination without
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
  void choosesOnlyNativeRoutes(
      MemoryKind source, String server, String client, MemoryKind withDevice, MemoryKind without) {
    assertThat(
            Route.choose(
                source, peer(server), peer(client), Set.of(MemoryKind.HOST, MemoryKind.DEVICE)))
        .isEqualTo(withDevice == null ? null : new Route(source, withDevice));
    assertThat(Route.choose(source, peer(server), peer(client), Set.of(MemoryKind.HOST)))
        .isEqualTo(without == null ? null : new Route(source, without));
  }

  @Test
  void rejectsEmulatedGpuRoute() {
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
  void addressKeepsCapabilities(@ForAll long host, @ForAll @IntRange(max = 31) int flags) {
    Capabilities capabilities = Capabilities.of(host, flags);

    assertThat(
            PeerAddress.fromBytes(new PeerAddress(1, 2, capabilities, new byte[1]).toBytes())
                .capabilities)
        .isEqualTo(capabilities);
  }

  @Property(seed = "14", tries = 500)
  void scattersEachByteToItsOffset(
      @ForAll @Size(max = 6) List<@IntRange(min = 1, max = 20) Integer> served,
      @ForAll @Size(max = 6) List<@IntRange(min = 1, max = 30) Integer> room)
      throws ProtocolException {
    List<Long> sources = new ArrayList<>();
    List<Long> destinations = new ArrayList<>();
    List<Message.RemoteRange> ranges = new ArrayList<>();
    List<Target> targets = new ArrayList<>();
    for (int length : served) {
      long start = 100L * ranges.size();
      ranges.add(new Message.RemoteRange(0, start, length));
      LongStream.range(start, start + length).forEach(sources::add);
    }
    for (int length : room) {
      long start = 100L * targets.size();
      targets.add(new Target(MemoryKind.HOST, start, length, null));
      LongStream.range(start, start + length).forEach(destinations::add);
    }
    var response =
        new Message.MetadataResponse(
            new byte[0],
            List.of(new Message.RemoteSlab(0, MemoryKind.HOST, 0, 1000, new byte[1])),
            ranges);
    TransferRequest request =
        new TransferRequest(new byte[0], targets, List.of(), false, Duration.ZERO);
    Map<MemoryKind, Route> routes = Map.of(MemoryKind.HOST, Route.HOST);

    if (sources.size() > destinations.size()) {
      assertThatThrownBy(() -> Scatter.plan(response, request, routes, 100))
          .isInstanceOf(ProtocolException.class);
      return;
    }
    int next = 0;
    for (Scatter.Step step : Scatter.plan(response, request, routes, 100)) {
      for (int i = 0; i < step.target().length(); i++, next++) {
        assertThat(step.remoteAddress() + i).isEqualTo(sources.get(next));
        assertThat(step.target().address() + i).isEqualTo(destinations.get(next));
      }
    }
    assertThat(next).isEqualTo(sources.size());
  }

  private static Capabilities peer(String flags) {
    return new Capabilities(
        flags.charAt(0),
        true,
        flags.contains("g"),
        flags.contains("r"),
        flags.contains("d"),
        flags.contains("p"));
  }
}
