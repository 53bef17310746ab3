package dev.faro.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Target;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.Link;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Real UCX, between this JVM and another. */
@Timeout(120)
class TransportTest {
  private Transport transport;
  private Pool pool;

  @BeforeEach
  void start() throws Exception {
    try {
      transport = ServerProcess.startTransport("test");
    } catch (UcxUnavailableException e) {
      assumeTrue(Boolean.getBoolean("ucx.required"), e.getMessage());
      throw e;
    }
    pool = ServerProcess.pool(transport);
  }

  @AfterEach
  void stop() {
    if (transport != null) {
      transport.close();
    }
  }

  private CompletableFuture<TransferResult> transfer(
      ServerProcess server, String text, Extent target, int seconds) {
    return transport.transfer(server.address, request(text, target, false, seconds));
  }

  private static TransferRequest request(
      String text, Extent target, boolean confirmed, int seconds) {
    return new TransferRequest(
        text.getBytes(UTF_8),
        List.of(Target.of(target)),
        List.of(),
        confirmed,
        Duration.ofSeconds(seconds));
  }

  private List<Link> transferConcurrently(ServerProcess server) throws Exception {
    List<Extent> targets = new ArrayList<>();
    List<CompletableFuture<TransferResult>> transfers = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      targets.add(pool.tryAllocate(ServerProcess.BYTES));
      transfers.add(transfer(server, "swap", targets.get(i), 30));
    }
    int half = ServerProcess.BYTES / 2;
    byte[] content = ServerProcess.content();
    ByteBuffer swapped =
        ByteBuffer.allocate(ServerProcess.BYTES)
            .put(content, half, half)
            .put(content, 0, half)
            .flip();
    List<Link> links = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      transfers.get(i).get().gets().forEach(get -> links.add(get.link()));
      assertThat(RawMemory.view(targets.get(i).address(), ServerProcess.BYTES).mismatch(swapped))
          .isEqualTo(-1);
    }
    assertThat(transfer(server, "leases", targets.get(0), 30).get().reply()).isEmpty();
    return links;
  }

  @Test
  void localGetsAvoidNetwork() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of())) {
      assertThat(transferConcurrently(server)).hasSize(8).isSubsetOf(Link.CMA, Link.SHM);
    }
  }

  @Test
  void reportsTcp() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of("UCX_TLS", "tcp"))) {
      assertThat(transferConcurrently(server)).hasSize(8).containsOnly(Link.TCP);
    }
  }

  @Test
  void recoversFromRefusalAndTimeout() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of())) {
      Extent target = pool.tryAllocate(ServerProcess.BYTES);

      assertThatThrownBy(transfer(server, "other", target, 30)::get)
          .hasMessageContaining("no such");
      assertThatThrownBy(transfer(server, "silence", target, 1)::get)
          .hasMessageContaining("in time");
      assertThat(transfer(server, "swap", target, 30).get().gets()).hasSize(2);
    }
  }

  @Test
  void answersAfterReconnect() throws Exception {
    Options options = ServerProcess.options("test");
    Startup server = new Startup(ServerProcess.library(), options, new Topology(Path.of("/")));
    MessageDispatcher dispatcher =
        new MessageDispatcher(
            server.worker,
            server.address,
            server.pages,
            new ProbeHistory(server.address.capabilities, options.leaseTime()),
            null,
            options.leaseTime());
    TransferRequest request = request("any", pool.tryAllocate(64), false, 10);
    CompletableFuture<TransferResult> result = transport.transfer(server.address, request);
    var unused = result.whenComplete((value, error) -> server.worker.stop());
    Transfer broken = new Transfer(request);
    AtomicBoolean first = new AtomicBoolean(true);

    server.worker.run(
        bytes -> {
          if (first.getAndSet(false)) {
            // A refused probe breaks the connection, while UCX has yet to report it sent.
            dispatcher.transfer(transport.address(), broken);
            long probe = assertDoesNotThrow(() -> Message.decode(bytes)).transfer() + 1;
            dispatcher.receive(
                new Message(
                        transport.address().id(),
                        server.address.id(),
                        probe,
                        new Message.Refusal("no"))
                    .encode());
          }
          dispatcher.receive(bytes);
        });
    dispatcher.close();

    assertThat(server.worker.drainAndFree()).isTrue();
    assertThatThrownBy(broken.result::get).hasMessageEndingWith("the peer refused: no");
    assertThatThrownBy(result::get).hasMessageEndingWith("no handler is set");
  }

  @Test
  void behindNatItStaysWithinTheHost() throws Exception {
    // This address is reserved for documentation. It is only compared with the interfaces' own.
    InetAddress advertised = InetAddress.getByName("203.0.113.7");
    Options options =
        new Options(
            "test", advertised, null, null, false, 0, RdmaOptions.ANY_CARD, Duration.ofMinutes(1));

    try (Transport behindNat = Transport.start(ServerProcess.library(), options)) {
      assertThat(behindNat.problems()).singleElement().asString().contains("203.0.113.7", "NAT");
      assertThat(behindNat.address().capabilities.network()).isFalse();
    }
  }

  @Test
  void afterAFailedFirstConnectionNewPeersAreProbedInTheBackground() throws Exception {
    try (ServerProcess alive = new ServerProcess(Map.of());
        ServerProcess dead = new ServerProcess(Map.of())) {
      dead.process.destroyForcibly().waitFor();
      TransferRequest request = request("swap", pool.tryAllocate(ServerProcess.BYTES), false, 1);
      assertThatThrownBy(transport.transfer(onOtherHost(dead.address), request)::get);

      assertThat(transport.reaches(onOtherHost(alive.address))).isFalse();
      while (!transport.reaches(onOtherHost(alive.address))) {
        Thread.sleep(10);
      }
      assertThat(transport.reaches(onOtherHost(dead.address))).isFalse();
    }
  }

  private static PeerAddress onOtherHost(PeerAddress peer) {
    Capabilities elsewhere =
        Capabilities.of(peer.capabilities.host() + 1, peer.capabilities.flags());
    return new PeerAddress(peer.id(), peer.application, elsewhere, peer.ucx);
  }

  @Test
  void rejectsOversizedResponse() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of())) {
      assertThatThrownBy(
              transfer(server, "swap", pool.tryAllocate(ServerProcess.BYTES - 64), 30)::get)
          .hasMessageContaining("for a buffer of");
    }
  }

  @Test
  void survivesKilledServer() throws Exception {
    Extent target = pool.tryAllocate(ServerProcess.BYTES);
    try (ServerProcess server = new ServerProcess(Map.of())) {
      assertThat(transfer(server, "swap", target, 30).get().gets()).hasSize(2);
      server.process.destroyForcibly().waitFor();

      assertThatThrownBy(transfer(server, "swap", target, 10)::get)
          .hasCauseInstanceOf(java.io.IOException.class);
    }
    try (ServerProcess next = new ServerProcess(Map.of())) {
      assertThat(transfer(next, "swap", target, 30).get().gets()).hasSize(2);
    }
  }

  @Test
  void detectsExpiredLease() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of("LEASE_MILLIS", "1000"))) {
      Extent target = pool.tryAllocate(ServerProcess.BYTES);
      TransferRequest request = request("swap", target, true, 30);
      assertThat(transport.transfer(server.address, request).get().gets()).hasSize(2);

      // The worker reads these targets when the response arrives, and stalls as in a GC pause.
      AtomicBoolean first = new AtomicBoolean(true);
      List<Target> stalling =
          new AbstractList<>() {
            @Override
            public Target get(int index) {
              if (first.getAndSet(false)) {
                LockSupport.parkNanos(SECONDS.toNanos(2));
              }
              return Target.of(target);
            }

            @Override
            public int size() {
              return 1;
            }
          };
      TransferRequest stalled =
          new TransferRequest(request.request(), stalling, List.of(), true, request.timeout());

      assertThatThrownBy(transport.transfer(server.address, stalled)::get)
          .hasMessageContaining("lease expired");
    }
  }

  @Test
  void rejectsOtherApplication() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of());
        Transport other = ServerProcess.startTransport("another")) {
      TransferRequest request = request("swap", pool.tryAllocate(ServerProcess.BYTES), false, 30);

      assertThatThrownBy(other.transfer(server.address, request)::get)
          .hasMessageContaining("another application");
    }
  }

  @Test
  void limitsOpenRequests() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of())) {
      Extent target = pool.tryAllocate(ServerProcess.BYTES);
      for (int i = 0; i < Peer.MAX_OPEN_REQUESTS; i++) {
        var unused = transfer(server, "silence", target, 100);
      }

      assertThatThrownBy(transfer(server, "swap", target, 100)::get)
          .hasMessageContaining("requests open");
    }
  }

  @Test
  void servesFromFakeNicMemory() throws Exception {
    assertTinyRepliesArrive("fake", "[] 500");
  }

  @Test
  void warnsWithoutNicMemory() throws Exception {
    assumeFalse(Files.exists(Path.of("/sys/class/infiniband")), "this machine may have some");
    assertTinyRepliesArrive("real", "without NIC memory");
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.memic",
      matches = "true",
      disabledReason = "needs an RDMA card with memory of its own, and -Dfaro.memic=true")
  void servesFromRealNicMemory() throws Exception {
    assertTinyRepliesArrive("real", "[] 500", "UCX_TLS", "self,rc");
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.rdma",
      matches = "true",
      disabledReason = "needs an RDMA card, and -Dfaro.rdma=true")
  void usesRealRdma() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of("UCX_TLS", "self,rc"))) {
      assertThat(transferConcurrently(server)).containsOnly(Link.RDMA);
    }
  }

  private void assertTinyRepliesArrive(String nic, String problems, String... variable)
      throws Exception {
    try (ServerProcess server =
        new ServerProcess(
            variable.length == 0
                ? Map.of("NIC", nic)
                : Map.of("NIC", nic, variable[0], variable[1]))) {
      Extent target = pool.tryAllocate(100);
      // Five transfers exceed the two slots, so the slots must be reused.
      for (int i = 0; i < 5; i++) {
        RawMemory.copy(new byte[100], 0, target.address(), 100);
        transfer(server, "tiny", target, 30).get();
        assertThat(
                RawMemory.view(target.address(), 100)
                    .mismatch(ByteBuffer.wrap(ServerProcess.content(), 0, 100)))
            .isEqualTo(-1);
      }
      assertThat(new String(transfer(server, "problems", target, 30).get().reply(), UTF_8))
          .contains(problems);
    }
  }

  @Test
  void closeEndsGetsAndLeases() throws Exception {
    try (ServerProcess server = new ServerProcess(Map.of("LEASE_MILLIS", "4000"))) {
      for (int round = 0; round < 20; round++) {
        Transport reader = ServerProcess.startTransport("test");
        Pool targets = ServerProcess.pool(reader);
        Extent target = targets.tryAllocate(ServerProcess.BYTES);
        List<CompletableFuture<TransferResult>> transfers =
            Stream.generate(
                    () -> reader.transfer(server.address, request("swap", target, true, 30)))
                .limit(50)
                .toList();
        transfers.get(0).get();

        reader.close();

        assertThat(transfers).allMatch(CompletableFuture::isDone);
        target.close();
        targets.close();
      }
      Extent target = pool.tryAllocate(64);
      while (transfer(server, "leases", target, 30).get().reply().length > 0) {
        Thread.sleep(100);
      }
    }
  }
}
