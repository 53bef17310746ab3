package dev.faro.shuffle.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.shuffle.config.FaroConf;
import dev.faro.shuffle.metrics.LogOnce;
import dev.faro.shuffle.protocol.CorruptBlockException;
import dev.faro.shuffle.protocol.ExecutorAddress;
import dev.faro.shuffle.protocol.FrameRange;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.SparkConf;
import org.apache.spark.storage.BlockManagerId;
import org.junit.jupiter.api.Test;
import scala.Option;

/** One executor of two maps, and a driver that the test plays. */
class FailoverTest {
  private static final String SERVICE = "spark.shuffle.service.enabled";
  private static final String MIGRATION = "spark.storage.decommission.enabled";
  private final IOException broken = new IOException("the link is down");

  private final RemoteExecutor executor =
      RemoteExecutor.at(ExecutorAddress.addTo(at("1"), 7337, TestShuffle.ucxAddress(0)));
  private final long map = 0;
  private final long otherMap = 1;
  private final IOException missing =
      new MissingBlockException(
          new PendingRange.Frames(new FrameRange(map, 0, 1), 0, 1, -1, -1, 100, true));

  private final LogOnce log = new LogOnce();
  private final Set<String> dropped = new HashSet<>();
  private final Map<Long, BlockManagerId> atDriver = new HashMap<>();
  private Map<Long, BlockManagerId> cached = Map.of();
  private int lookUps;

  @Test
  void withNoFilesItTriesUcxAndThenSparksTransport() {
    assertThat(routesUntilItFails(failover(), broken)).containsExactly(Route.UCX, Route.NETTY);
    assertThat(log.warnings()).singleElement().asString().contains("executor 1");
    assertThat(lookUps).isZero();
  }

  @Test
  void underTheServiceFilesComeLast() {
    assertThat(routesUntilItFails(failover(SERVICE), broken))
        .containsExactly(Route.UCX, Route.NETTY, Route.FILES);
  }

  @Test
  void anExecutorThatHasLeftIsNeitherAskedAgainNorWarnedOf() {
    dropped.add("1");

    assertThat(routesUntilItFails(failover(SERVICE), broken))
        .containsExactly(Route.UCX, Route.FILES);
    assertThat(log.warnings()).isEmpty();
  }

  @Test
  void corruptBytesAndLackOfMemoryAreRetriedOnlySoOften() {
    assertThat(routesUntilItFails(failover(), new CorruptBlockException(map, "fails its checksum")))
        .containsExactly(Route.UCX, Route.NETTY, Route.NETTY);
    assertThat(routesUntilItFails(failover(), new IOException(new OutOfMemoryError())))
        .hasSize(102);
  }

  @Test
  void aLiveExecutorThatTheDriverDroppedIsStillWaitedForAndAsked() {
    dropped.add("1");
    Failover failover = failover(MIGRATION);

    for (int poll = 0; poll < 10; poll++) {
      assertThat(failover.shouldAbandon(failover.next(executor, map))).isFalse();
    }

    assertThat(lookUps).isOne();
    assertThat(routesUntilItFails(failover, broken)).containsExactly(Route.UCX, Route.NETTY);
  }

  @Test
  void onlyTheMapsThatHaveMovedAreReadFromFiles() {
    Failover failover = failover(MIGRATION);
    atDriver.put(map, at("2"));

    assertThat(failover.recovers(failover.next(executor, map), missing)).isTrue();

    assertThat(failover.next(executor, map).location()).isEqualTo(at("2"));
    assertThat(failover.next(executor, map).route()).isEqualTo(Route.FILES);
    assertThat(failover.next(executor, otherMap).route()).isEqualTo(Route.UCX);
  }

  @Test
  void aMapIsFollowedThroughHostsThatVanish() {
    Failover failover = failover(MIGRATION);
    for (int host = 1; host < 4; host++) {
      Attempt silent = failover.next(executor, map);
      dropped.add("" + host);
      atDriver.put(map, at("" + (host + 1)));

      assertThat(failover.shouldAbandon(silent)).isTrue();
      assertThat(failover.recovers(silent, broken)).isTrue();
    }

    assertThat(failover.next(executor, map).location()).isEqualTo(at("4"));
    assertThat(lookUps).isEqualTo(3);
  }

  @Test
  void whatAnotherTaskHasLookedUpIsNotAskedForAgain() {
    cached = Map.of(map, at("2"));
    Failover failover = failover(MIGRATION);

    assertThat(failover.recovers(failover.next(executor, map), missing)).isTrue();

    assertThat(lookUps).isZero();
  }

  private List<Route> routesUntilItFails(Failover failover, IOException cause) {
    List<Route> routes = new ArrayList<>();
    Attempt attempt;
    do {
      attempt = failover.next(executor, map);
      routes.add(attempt.route());
    } while (failover.recovers(attempt, cause) && routes.size() < 1000);
    return routes;
  }

  private Failover failover(String... enabled) {
    SparkConf conf = new SparkConf(false);
    List.of(enabled).forEach(key -> conf.set(key, "true"));
    long[] nanos = {0};
    ClientContext client =
        new ClientContext(
            FaroConf.of(conf),
            "0",
            null,
            Map.of(),
            new UcxPeers(peer -> true, log, Duration.ofHours(1)),
            new PeerLinks(FaroConf.of(conf), "here", false, log),
            new ExecutorLiveness(id -> !dropped.contains(id), () -> nanos[0] += 1_000_000_000),
            FetchClock.SYSTEM);
    return new Failover(
        client,
        0,
        1,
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
}
