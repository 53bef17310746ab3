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
      transport = Owner.startTransport("test");
    } catch (UcxUnavailableException e) {
      assumeTrue(Boolean.getBoolean("ucx.required"), e.getMessage());
      throw e;
    }
    pool = Owner.pool(transport);
  }

  @AfterEach
  void stop() {
    if (transport != null) {
      transport.close();
    }
  }

  private CompletableFuture<TransferResult> transfer(
      Owner owner, String request, Extent target, int seconds) {
    return transport.transfer(owner.address, order(request, target, false, seconds));
  }

  private static TransferRequest order(
      String request, Extent target, boolean confirmed, int seconds) {
    return new TransferRequest(
        request.getBytes(UTF_8),
        List.of(Target.of(target)),
        List.of(),
        confirmed,
        Duration.ofSeconds(seconds));
  }

  private List<Link> pullSeveralAtOnce(Owner owner) throws Exception {
    List<Extent> targets = new ArrayList<>();
    List<CompletableFuture<TransferResult>> pulls = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      targets.add(pool.tryAllocate(Owner.BYTES));
      pulls.add(transfer(owner, "swap", targets.get(i), 30));
    }
    int half = Owner.BYTES / 2;
    byte[] content = Owner.content();
    ByteBuffer swapped =
        ByteBuffer.allocate(Owner.BYTES).put(content, half, half).put(content, 0, half).flip();
    List<Link> links = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      pulls.get(i).get().gets().forEach(get -> links.add(get.link()));
      assertThat(RawMemory.view(targets.get(i).address(), Owner.BYTES).mismatch(swapped))
          .isEqualTo(-1);
    }
    assertThat(transfer(owner, "leases", targets.get(0), 30).get().reply()).isEmpty();
    return links;
  }

  @Test
  void getsOnOneHostStayOffTheNetwork() throws Exception {
    try (Owner owner = new Owner(Map.of())) {
      assertThat(pullSeveralAtOnce(owner)).hasSize(8).isSubsetOf(Link.CMA, Link.SHM);
    }
  }

  @Test
  void namesTcpWhenThatIsAllThePeerHas() throws Exception {
    try (Owner owner = new Owner(Map.of("UCX_TLS", "tcp"))) {
      assertThat(pullSeveralAtOnce(owner)).hasSize(8).containsOnly(Link.TCP);
    }
  }

  @Test
  void aRefusalOrATimeoutFailsOnePullOnly() throws Exception {
    try (Owner owner = new Owner(Map.of())) {
      Extent target = pool.tryAllocate(Owner.BYTES);

      assertThatThrownBy(transfer(owner, "other", target, 30)::get).hasMessageContaining("no such");
      assertThatThrownBy(transfer(owner, "silence", target, 1)::get)
          .hasMessageContaining("in time");
      assertThat(transfer(owner, "swap", target, 30).get().gets()).hasSize(2);
    }
  }

  @Test
  void anAskThatMeetsAClosingConnectionIsAnsweredOnTheNext() throws Exception {
    Options options = Owner.options("test");
    Startup owner = new Startup(Owner.library(), options, new Topology(Path.of("/")));
    MessageDispatcher board =
        new MessageDispatcher(owner.worker, owner.address, owner.pages, null, options.leaseTime());
    TransferRequest order = order("any", pool.tryAllocate(64), false, 10);
    CompletableFuture<TransferResult> pulled = transport.transfer(owner.address, order);
    var unused = pulled.whenComplete((result, error) -> owner.worker.stop());
    Transfer broken = new Transfer(order);
    AtomicBoolean first = new AtomicBoolean(true);

    owner.worker.run(
        bytes -> {
          if (first.getAndSet(false)) {
            // A refused probe breaks the connection, while UCX has yet to report it sent.
            board.transfer(transport.address(), broken);
            long probe = assertDoesNotThrow(() -> Message.decode(bytes)).transfer() + 1;
            board.receive(
                new Message(
                        transport.address().id(),
                        owner.address.id(),
                        probe,
                        new Message.Refusal("no"))
                    .encode());
          }
          board.receive(bytes);
        });
    board.close();

    assertThat(owner.worker.drainAndFree()).isTrue();
    assertThatThrownBy(broken.result::get).hasMessageEndingWith("it refused: no");
    assertThatThrownBy(pulled::get).hasMessageEndingWith("it serves nothing");
  }

  @Test
  void anOfferLargerThanTheTargetIsNotFetched() throws Exception {
    try (Owner owner = new Owner(Map.of())) {
      assertThatThrownBy(transfer(owner, "swap", pool.tryAllocate(Owner.BYTES - 64), 30)::get)
          .hasMessageContaining("for a buffer of");
    }
  }

  @Test
  void aKilledOwnerFailsThePullAndSparesThisJvm() throws Exception {
    Extent target = pool.tryAllocate(Owner.BYTES);
    try (Owner owner = new Owner(Map.of())) {
      assertThat(transfer(owner, "swap", target, 30).get().gets()).hasSize(2);
      owner.process.destroyForcibly().waitFor();

      assertThatThrownBy(transfer(owner, "swap", target, 10)::get)
          .hasCauseInstanceOf(java.io.IOException.class);
    }
    try (Owner next = new Owner(Map.of())) {
      assertThat(transfer(next, "swap", target, 30).get().gets()).hasSize(2);
    }
  }

  @Test
  void aConfirmedPullFailsIfItsLeaseRanOutBeforeTheGetsEnded() throws Exception {
    try (Owner owner = new Owner(Map.of("LEASE_MILLIS", "1000"))) {
      Extent target = pool.tryAllocate(Owner.BYTES);
      TransferRequest order = order("swap", target, true, 30);
      assertThat(transport.transfer(owner.address, order).get().gets()).hasSize(2);

      // The first look at these targets, on the offer, stalls the worker as a long pause would.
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
          new TransferRequest(order.request(), stalling, List.of(), true, order.timeout());

      assertThatThrownBy(transport.transfer(owner.address, stalled)::get)
          .hasMessageContaining("lease ran out");
    }
  }

  @Test
  void aPeerOfAnotherApplicationIsRefusedInWords() throws Exception {
    try (Owner owner = new Owner(Map.of());
        Transport stranger = Owner.startTransport("another")) {
      TransferRequest order = order("swap", pool.tryAllocate(Owner.BYTES), false, 30);

      assertThatThrownBy(stranger.transfer(owner.address, order)::get)
          .hasMessageContaining("another application");
    }
  }

  @Test
  void aPeerWithTooManyRequestsOpenIsRefusedAtOnce() throws Exception {
    try (Owner owner = new Owner(Map.of())) {
      Extent target = pool.tryAllocate(Owner.BYTES);
      for (int i = 0; i < Peer.MAX_OPEN_ASKS; i++) {
        var unused = transfer(owner, "silence", target, 100);
      }

      assertThatThrownBy(transfer(owner, "swap", target, 100)::get)
          .hasMessageContaining("requests open");
    }
  }

  @Test
  void tinyRepliesComeFromNicMemoryAfterTheirSourceIsReused() throws Exception {
    assertTinyRepliesArrive("fake", "[] 500");
  }

  @Test
  void anOwnerWithoutNicMemorySaysSoAndGoesOn() throws Exception {
    assumeFalse(Files.exists(Path.of("/sys/class/infiniband")), "this machine may have some");
    assertTinyRepliesArrive("real", "without NIC memory");
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.memic",
      matches = "true",
      disabledReason = "needs an RDMA card with memory of its own, and -Dfaro.memic=true")
  void tinyRepliesComeFromARealCardsMemory() throws Exception {
    assertTinyRepliesArrive("real", "[] 500", "UCX_TLS", "self,rc");
  }

  @Test
  @EnabledIfSystemProperty(
      named = "faro.rdma",
      matches = "true",
      disabledReason = "needs an RDMA card, and -Dfaro.rdma=true")
  void getsTravelOverARealCard() throws Exception {
    try (Owner owner = new Owner(Map.of("UCX_TLS", "self,rc"))) {
      assertThat(pullSeveralAtOnce(owner)).containsOnly(Link.RDMA);
    }
  }

  private void assertTinyRepliesArrive(String nic, String problems, String... variable)
      throws Exception {
    try (Owner owner =
        new Owner(
            variable.length == 0
                ? Map.of("NIC", nic)
                : Map.of("NIC", nic, variable[0], variable[1]))) {
      Extent target = pool.tryAllocate(100);
      // More than there are slots.
      for (int i = 0; i < 5; i++) {
        RawMemory.copy(new byte[100], 0, target.address(), 100);
        transfer(owner, "tiny", target, 30).get();
        assertThat(
                RawMemory.view(target.address(), 100)
                    .mismatch(ByteBuffer.wrap(Owner.content(), 0, 100)))
            .isEqualTo(-1);
      }
      assertThat(new String(transfer(owner, "problems", target, 30).get().reply(), UTF_8))
          .contains(problems);
    }
  }

  @Test
  void closingWithGetsInFlightEndsThemAllAndTheOwnersLeases() throws Exception {
    try (Owner owner = new Owner(Map.of("LEASE_MILLIS", "4000"))) {
      for (int round = 0; round < 20; round++) {
        Transport reader = Owner.startTransport("test");
        Pool targets = Owner.pool(reader);
        Extent target = targets.tryAllocate(Owner.BYTES);
        List<CompletableFuture<TransferResult>> pulls =
            Stream.generate(() -> reader.transfer(owner.address, order("swap", target, true, 30)))
                .limit(50)
                .toList();
        pulls.get(0).get();

        reader.close();

        assertThat(pulls).allMatch(CompletableFuture::isDone);
        target.close();
        targets.close();
      }
      Extent target = pool.tryAllocate(64);
      while (transfer(owner, "leases", target, 30).get().reply().length > 0) {
        Thread.sleep(100);
      }
    }
  }
}
