package dev.faro.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.memory.Extent;
import dev.faro.memory.Pool;
import dev.faro.memory.RawMemory;
import dev.faro.transport.library.UcxUnavailableException;
import dev.faro.transport.ucx.Link;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Real UCX, between this JVM and another. */
@Timeout(120)
class TransportTest {
  private Transport transport;
  private Pool pool;

  @BeforeEach
  void start() throws Exception {
    try {
      transport = Owner.startTransport();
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

  private CompletableFuture<Pulled> pull(Owner owner, String request, Extent target, int seconds) {
    return transport.pull(
        owner.address, request.getBytes(UTF_8), target, null, SECONDS.toNanos(seconds));
  }

  private List<Link> pullSeveralAtOnce(Owner owner) throws Exception {
    List<Extent> targets = new ArrayList<>();
    List<CompletableFuture<Pulled>> pulls = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      targets.add(pool.tryAllocate(Owner.BYTES));
      pulls.add(pull(owner, "swap", targets.get(i), 30));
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
    assertThat(pull(owner, "leases", targets.get(0), 30).get().reply()).isEmpty();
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

      assertThatThrownBy(pull(owner, "other", target, 30)::get).hasMessageContaining("no such");
      assertThatThrownBy(pull(owner, "silence", target, 1)::get).hasMessageContaining("in time");
      assertThat(pull(owner, "swap", target, 30).get().gets()).hasSize(2);
    }
  }

  @Test
  void anOfferLargerThanTheTargetIsNotFetched() throws Exception {
    try (Owner owner = new Owner(Map.of())) {
      assertThatThrownBy(pull(owner, "swap", pool.tryAllocate(Owner.BYTES - 64), 30)::get)
          .hasMessageContaining("for a buffer of");
    }
  }

  @Test
  void aKilledOwnerFailsThePullAndSparesThisJvm() throws Exception {
    Extent target = pool.tryAllocate(Owner.BYTES);
    try (Owner owner = new Owner(Map.of())) {
      assertThat(pull(owner, "swap", target, 30).get().gets()).hasSize(2);
      owner.process.destroyForcibly().waitFor();

      assertThatThrownBy(pull(owner, "swap", target, 10)::get)
          .hasCauseInstanceOf(java.io.IOException.class);
    }
    try (Owner next = new Owner(Map.of())) {
      assertThat(pull(next, "swap", target, 30).get().gets()).hasSize(2);
    }
  }
}
