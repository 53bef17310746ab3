package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.client.Attempt.Route;
import dev.faro.shuffle.compat.Sequences;
import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.transport.PeerAddress;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32C;
import org.apache.spark.SparkConf;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockId;
import org.junit.jupiter.api.Test;
import scala.Option;
import scala.Tuple3;

/** One owner of two maps, and a driver that the test plays. */
class FailoverTest {
  private static final String SERVICE = "spark.shuffle.service.enabled";
  private static final String MIGRATION = "spark.storage.decommission.enabled";
  private final IOException broken = new IOException("the link is down");

  private final RemoteExecutor owner =
      new RemoteExecutor(
          ExecutorAddress.stamp(at("1"), 7337, address()),
          Sequences.toScala(List.of(block(1), block(0))).iterator(),
          true,
          Long.MAX_VALUE);
  private final PendingRange map = owner.unasked.getFirst();
  private final PendingRange otherMap = owner.unasked.getLast();

  private final LogOnce log = new LogOnce();
  private final Set<String> dropped = new HashSet<>();
  private final Map<Long, BlockManagerId> atDriver = new HashMap<>();
  private Map<Long, BlockManagerId> cached = Map.of();
  private int lookUps;

  @Test
  void withNoFilesItTriesUcxAndThenSparksTransport() {
    assertThat(routesUntilItFails(failover(), broken)).containsExactly(Route.UCX, Route.SPARK);
    assertThat(log.warnings()).singleElement().asString().contains("executor 1");
    assertThat(lookUps).isZero();
  }

  @Test
  void underTheServiceFilesComeLast() {
    assertThat(routesUntilItFails(failover(SERVICE), broken))
        .containsExactly(Route.UCX, Route.SPARK, Route.FILES);
  }

  @Test
  void anOwnerThatHasLeftIsNeitherAskedAgainNorWarnedOf() {
    dropped.add("1");

    assertThat(routesUntilItFails(failover(SERVICE), broken))
        .containsExactly(Route.UCX, Route.FILES);
    assertThat(log.warnings()).isEmpty();
  }

  @Test
  void damagedBytesAndLackOfMemoryAreRetriedOnlySoOften() {
    assertThat(routesUntilItFails(failover(), new FrameVerifier.Damaged(map, "fails its checksum")))
        .containsExactly(Route.UCX, Route.SPARK, Route.SPARK);
    assertThat(routesUntilItFails(failover(), new IOException(new OutOfMemoryError())))
        .hasSize(102);
  }

  @Test
  void aLiveOwnerThatTheDriverDroppedIsStillWaitedForAndAsked() {
    dropped.add("1");
    Failover failover = failover(MIGRATION);

    for (int poll = 0; poll < 10; poll++) {
      assertThat(failover.isNotWorthWaitingFor(failover.next(owner, map))).isFalse();
    }

    assertThat(lookUps).isOne();
    assertThat(routesUntilItFails(failover, broken)).containsExactly(Route.UCX, Route.SPARK);
  }

  @Test
  void onlyTheMapsThatHaveMovedAreReadFromFiles() {
    Failover failover = failover(MIGRATION);
    atDriver.put(map.slice().mapId(), at("2"));

    assertThat(failover.recovers(failover.next(owner, map), new FrameVerifier.Missing(map)))
        .isTrue();

    assertThat(failover.next(owner, map).source()).isEqualTo(at("2"));
    assertThat(failover.next(owner, map).route()).isEqualTo(Route.FILES);
    assertThat(failover.next(owner, otherMap).route()).isEqualTo(Route.UCX);
  }

  @Test
  void aMapIsFollowedThroughHostsThatVanish() {
    Failover failover = failover(MIGRATION);
    for (int host = 1; host < 4; host++) {
      Attempt silent = failover.next(owner, map);
      dropped.add("" + host);
      atDriver.put(map.slice().mapId(), at("" + (host + 1)));

      assertThat(failover.isNotWorthWaitingFor(silent)).isTrue();
      assertThat(failover.recovers(silent, broken)).isTrue();
    }

    assertThat(failover.next(owner, map).source()).isEqualTo(at("4"));
    assertThat(lookUps).isEqualTo(3);
  }

  @Test
  void whatAnotherTaskHasLookedUpIsNotAskedForAgain() {
    cached = Map.of(map.slice().mapId(), at("2"));
    Failover failover = failover(MIGRATION);

    assertThat(failover.recovers(failover.next(owner, map), new FrameVerifier.Missing(map)))
        .isTrue();

    assertThat(lookUps).isZero();
  }

  private List<Route> routesUntilItFails(Failover failover, IOException cause) {
    List<Route> routes = new ArrayList<>();
    Attempt attempt;
    do {
      attempt = failover.next(owner, map);
      routes.add(attempt.route());
    } while (failover.recovers(attempt, cause) && routes.size() < 1000);
    return routes;
  }

  private Failover failover(String... enabled) {
    SparkConf conf = new SparkConf(false);
    List.of(enabled).forEach(key -> conf.set(key, "true"));
    long[] nanos = {0};
    return new Failover(
        FaroConf.of(conf),
        "0",
        new UcxPeers(peer -> true, log, Duration.ofHours(1)),
        new ExecutorLiveness(id -> !dropped.contains(id), () -> nanos[0] += 1_000_000_000),
        new Failover.Tracker() {
          @Override
          public Map<Long, BlockManagerId> locations() {
            return cached;
          }

          @Override
          public void forget() {
            lookUps++;
            cached = Map.copyOf(atDriver);
          }
        });
  }

  private static BlockManagerId at(String executor) {
    return BlockManagerId.apply(executor, "host-" + executor, 7337, Option.empty());
  }

  private static Tuple3<BlockId, Object, Object> block(int map) {
    return new Tuple3<>(new ShuffleBlockId(0, map, 0), 100L, map);
  }

  private static PeerAddress address() {
    byte[] fields = new byte[40];
    CRC32C checksum = new CRC32C();
    checksum.update(fields);
    return PeerAddress.fromBytes(
        ByteBuffer.allocate(44).put(fields).putInt((int) checksum.getValue()).array());
  }
}
