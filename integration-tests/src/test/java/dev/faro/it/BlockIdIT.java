package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Await;
import dev.faro.it.harness.ByIdJob;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Pairs;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.tools.cluster.ShuffleService;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.ExecutorAllocationClient;
import org.apache.spark.SparkEnv;
import org.apache.spark.scheduler.ExecutorDecommissionInfo;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.sql.execution.ShuffledRowRDD;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.ShuffleBlockBatchId;
import org.apache.spark.storage.ShuffleBlockId;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.io.TempDir;
import scala.Option;
import scala.Tuple2;

/** An unknown reader that fetches by block id gets an error that names the cure, by any route. */
class BlockIdIT {
  private static final String READERS = "spark.shuffle.faro.blockIdReaders";
  private static final String[] CURE = {READERS, "spark.shuffle.faro.enabled=false"};

  @OnSpark(quick = Spark.V3_5)
  void fromMemory(Spark spark) {
    Application application = spark.with(Setup.cluster("by-id").required());

    assertEachRouteRefuses(application);
    assertJobFails(application, false);
    Pairs.mebibytes(1, 2).checkOnEachExecutor(application).assertFetchedByGet();
  }

  @OnSpark(quick = {})
  void fromTheShuffleService(Spark spark) throws IOException {
    try (ShuffleService service = new ShuffleService()) {
      Setup setup =
          Setup.cluster("by-id-service")
              .required()
              .set("spark.shuffle.readHostLocalDisk", "false")
              .set("spark.shuffle.compress", "false");
      for (Map.Entry<String, String> setting : service.settings().entrySet()) {
        setup = setup.set(setting.getKey(), setting.getValue());
      }
      Application application = spark.with(setup);

      assertEachRouteRefuses(application);
      assertJobFails(application, true);

      Run<Long> cured =
          application.run(
              FallbackPolicyIT.with(
                  READERS, "ByIdJob", driver -> ByIdJob.read(ByIdJob.write(driver), false)));
      assertThat(cured.value()).isEqualTo(ByIdJob.SUM);
      cured.assertOnSortShuffle();
    }
  }

  @OnSpark(quick = {})
  void fromFilesThatMigratedToAPeer(Spark spark) {
    assertJobFailsAfterMigration(spark.with(retiring("by-id-peer")), "0");
  }

  @OnSpark(quick = {})
  void fromTheFallbackStorage(Spark spark, @TempDir Path storage) {
    Setup setup =
        retiring("by-id-storage")
            .set("spark.storage.decommission.fallbackStorage.path", storage + "/");

    assertJobFailsAfterMigration(spark.with(setup), "0", "1");
  }

  private static Setup retiring(String name) {
    return Setup.cluster(name)
        .required()
        .set("spark.decommission.enabled", "true")
        .set("spark.storage.decommission.enabled", "true")
        .set("spark.storage.decommission.shuffleBlocks.enabled", "true")
        .set("spark.storage.decommission.replicationReattemptInterval", "200ms");
  }

  private static void assertJobFails(Application application, boolean remoteOnly) {
    assertThatThrownBy(
            () -> application.run(driver -> ByIdJob.read(ByIdJob.write(driver), remoteOnly)))
        .hasMessageContainingAll(CURE)
        .hasMessageContaining("cancelled");
  }

  private static void assertJobFailsAfterMigration(Application application, String... retired) {
    assertThatThrownBy(
            () ->
                application.call(
                    driver -> {
                      driver.onEachExecutor(() -> true);
                      ShuffledRowRDD rows = ByIdJob.write(driver);
                      decommission(driver, retired);
                      assertThat(statuses(driver, rows))
                          .anyMatch(map -> map.location().topologyInfo().isEmpty());
                      return ByIdJob.read(rows, false);
                    }))
        .hasMessageContainingAll(CURE);
  }

  private static void decommission(Driver driver, String... ids) throws Exception {
    var why = new ExecutorDecommissionInfo("retired by a test", Option.empty());
    Object all = Stream.of(ids).map(id -> new Tuple2<>(id, why)).toArray(Tuple2[]::new);
    // The type of the result differs between Scalas.
    ExecutorAllocationClient.class
        .getMethod("decommissionExecutors", Tuple2[].class, boolean.class, boolean.class)
        .invoke(driver.context().sc().schedulerBackend(), all, false, false);
    Await.until(
        "they have left",
        Duration.ofMinutes(2),
        driver::liveExecutors,
        left -> Stream.of(ids).noneMatch(left::contains));
  }

  /** Each executor asks a map's executor in the three ways that Spark's fetcher has. */
  private static void assertEachRouteRefuses(Application application) {
    List<String> errors =
        application.call(
            driver -> {
              Map<String, String[]> directories =
                  driver.onEachExecutor(() -> SparkEnv.get().blockManager().getLocalDiskDirs());
              Map<String, BlockManagerId> executors =
                  driver.onEachExecutor(() -> SparkEnv.get().blockManager().blockManagerId());
              ShuffledRowRDD rows = ByIdJob.write(driver);
              MapStatus map = statuses(driver, rows).get(0);
              int shuffle = rows.dependency().shuffleId();
              List<BlockId> ids =
                  List.of(
                      new ShuffleBlockId(shuffle, map.mapId(), ByIdJob.PARTITIONS - 1),
                      new ShuffleBlockBatchId(shuffle, map.mapId(), 0, ByIdJob.PARTITIONS));
              BlockManagerId server = executors.get(map.location().executorId());
              return driver
                  .onEachExecutor(() -> errorsOf(ids, server, directories.get(server.executorId())))
                  .values()
                  .stream()
                  .flatMap(List::stream)
                  .toList();
            });

    assertThat(errors).hasSize(6).allSatisfy(error -> assertThat(error).contains(CURE));
  }

  private static List<String> errorsOf(
      List<BlockId> ids, BlockManagerId server, String[] serverDirectories) {
    BlockManager blocks = SparkEnv.get().blockManager();
    List<String> errors = new ArrayList<>();
    for (BlockId id : ids) {
      if (server.equals(blocks.blockManagerId())) {
        errors.add(errorOf(() -> blocks.getLocalBlockData(id)));
        continue;
      }
      errors.add(errorOf(() -> blocks.getHostLocalShuffleData(id, serverDirectories)));
      errors.add(
          errorOf(
              () ->
                  blocks
                      .blockTransferService()
                      .fetchBlockSync(
                          server.host(), server.port(), server.executorId(), id.name(), null)));
    }
    return errors;
  }

  private static String errorOf(ThrowingCallable fetch) {
    Throwable error = catchThrowable(fetch);
    return error == null ? "The fetch returned bytes" : ExceptionUtils.getStackTrace(error);
  }

  private static List<MapStatus> statuses(Driver driver, ShuffledRowRDD rows) {
    return List.of(
        driver.tracker().shuffleStatuses().get(rows.dependency().shuffleId()).get().mapStatuses());
  }
}
