package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Blocks.Source;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.Suite;
import dev.faro.it.harness.TestGpu;
import dev.faro.memory.RawMemory;
import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.device.DeviceShuffle;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.Partition;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.shuffle.FetchFailedException;
import scala.Tuple2;

/** Device blocks in GPU memory: a real GPU's where there is one, and else a fake's. */
class DeviceBlockIT {
  private static final long[] EDGES = {0, 1, 64, 8192, 8193, 1 << 20, 3, 64 << 20};

  static Application onDevice(Spark spark) {
    Machine.assumeUcx();
    return spark.with(TestGpu.in(Setup.cluster("blocks").required().faro("device.size", "1g")));
  }

  static void assertWentDirectly(Run<?> run, Blocks blocks) {
    run.assertFetchedByGet();
    run.assertCounter("serve.bytes.staged").isZero();
    run.assertCounter("write.bytes.device").isGreaterThanOrEqualTo(blocks.bytes());
    run.assertCounter(Machine.hasGpu() ? "read.bytes.ucx.cuda_ipc" : "read.bytes.ucx")
        .isGreaterThanOrEqualTo(blocks.bytes());
  }

  @OnSpark(quick = Spark.V4_3)
  void everySourceAndLengthArrivesByGetWithNothingStaged(Spark spark) {
    Application application = onDevice(spark);
    for (Source source : Source.values()) {
      for (Blocks blocks :
          List.of(Blocks.of(source, EDGES), Blocks.of(source, EDGES).intoOwnMemory())) {
        Run<?> run = blocks.check(application);

        assertWentDirectly(run, blocks);
        assertThat(run.tasks().recordsWritten()).isEqualTo(blocks.count());
        assertThat(run.tasks().bytesWritten())
            .isBetween(blocks.bytes(), blocks.bytes() + 100 * blocks.count());
        assertThat(run.tasks().bytesRead())
            .as("read by both executors")
            .isEqualTo(2 * run.tasks().bytesWritten());
      }
    }
    application.assertDropLeavesNothing();
    Application.EXECUTORS.forEach(
        executor -> assertThat(application.logs().warnings(executor)).isEmpty());
  }

  @OnSpark(quick = Spark.V4_3)
  void metadataWithoutBytesArrives(Spark spark) {
    Blocks.of(Source.OWN, 0).check(onDevice(spark)).assertFetchedByGet();
  }

  @OnSpark(quick = Spark.V4_3)
  void slicesArePublishedInPlaceAfterTheirStreamAndShareGets(Spark spark) {
    Application application = onDevice(spark);
    Blocks blocks = new Blocks(0, Collections.nCopies(1000, 4096L), Source.SLICES, false);

    Run<?> run = blocks.check(application);

    assertWentDirectly(run, blocks);
    run.assertCounter("read.gets").isLessThan(20);
    assertThat(
            application
                .call(driver -> driver.onEachExecutor(() -> Set.copyOf(TestGpu.AWAITED)))
                .values())
        .containsOnly(Set.of(2L));
  }

  @OnSpark(quick = {})
  void aBlockMayExceedTwoGigabytes(Spark spark) {
    Machine.assumeUcx();
    assumeTrue(
        Machine.hasGpu() || Boolean.getBoolean("faro.large"),
        "a stand-in would need 20 GiB; -Dfaro.large=true runs it");
    Application application =
        spark.with(TestGpu.in(Setup.cluster("huge-blocks").required().faro("device.size", "5g")));
    Blocks blocks = Blocks.of(Source.OWN, (2L << 30) + 8);

    assertWentDirectly(blocks.check(application), blocks);
  }

  @OnSpark(quick = Spark.V4_3)
  void theFirstFetchMayComeFromAThreadThatNeverCalledCuda(Spark spark) {
    Blocks blocks = Blocks.of(Source.POOL, 1 << 20);

    Run<Map<String, Long>> run =
        onDevice(spark)
            .run(
                driver -> {
                  var shuffled = blocks.written(driver);
                  Partition first = shuffled.partitions().get(0);
                  return driver.onEachExecutor(
                      () -> {
                        var received = shuffled.iterator(first, TaskContext.get());
                        FutureTask<Long> fresh =
                            new FutureTask<>(() -> blocks.consume(0, received));
                        new Thread(fresh).start();
                        return fresh.get();
                      });
                });

    assertThat(run.value().values()).containsOnly(blocks.count() / 2);
    run.assertFetchedByGet();
  }

  @OnSpark(quick = Spark.V4_3)
  void gpuMemoryIsLevelOverManyShuffles(Spark spark) {
    Application application = onDevice(spark);
    List<Map<String, Long>> free = new ArrayList<>();
    for (int round = 0; round < Suite.size(3, 100); round++) {
      Blocks blocks = Blocks.mebibytes(Source.POOL, Suite.size(32, 256)).seeded(round);
      assertWentDirectly(blocks.check(application), blocks);
      // Free GPU memory changes only by whole slabs, so the pool's own count must fall too.
      application.assertDropLeavesNothing();
      free.add(application.call(driver -> driver.onEachExecutor(() -> TestGpu.get().freeBytes())));
    }

    assertThat(free).containsOnly(free.get(0));
  }

  @OnSpark(quick = Spark.V4_3)
  void aShuffleThatIsDroppedInMidFetchNeverGivesItsSuccessorsBytes(Spark spark) {
    Application application = onDevice(spark);
    for (int round = 0; round < Suite.size(2, 50); round++) {
      Blocks blocks = Blocks.mebibytes(Source.POOL, 256).seeded(round);

      Run<Map<String, Long>> run = application.run(driver -> readWhileDropping(driver, blocks));

      assertThat(run.value().values())
          .as("right blocks before the failure")
          .allMatch(right -> right < blocks.count() / 2);
    }
    application.assertDropLeavesNothing();
  }

  /** Returns how many right blocks each executor had before its fetch failed. */
  private static Map<String, Long> readWhileDropping(Driver driver, Blocks blocks)
      throws Exception {
    JavaPairRDD<Integer, DeviceBlock> shuffled = blocks.written(driver);
    int shuffleId = driver.runMaps(shuffled);
    Partition first = shuffled.partitions().get(0);
    return driver.onEachExecutor(
        () -> {
          BarrierTaskContext task = BarrierTaskContext.get();
          // A fetch failure marks its task, and this one is to go on.
          FutureTask<Long> reader =
              new FutureTask<>(
                  () -> readUntilFailure(blocks, shuffled.iterator(first, task), shuffleId));
          new Thread(reader).start();
          return reader.get();
        });
  }

  private static long readUntilFailure(
      Blocks blocks, Iterator<Tuple2<Integer, DeviceBlock>> received, int shuffleId)
      throws Exception {
    long[] taken = {0};
    Throwable early = catchThrowable(received::hasNext);
    if (early != null) {
      // The other executor was quicker to drop its maps.
      assertThat(early).isInstanceOf(FetchFailedException.class);
      return 0;
    }
    SparkEnv.get().shuffleManager().unregisterShuffle(shuffleId);
    List<DeviceBlock> successors = new ArrayList<>();
    long junk = RawMemory.allocate(4 << 20);
    for (int i = 0; i < 64; i++) {
      successors.add(DeviceBlock.allocate(4 << 20));
      TestGpu.get().copy(junk, successors.get(i).address(), 4 << 20);
    }
    RawMemory.free(junk);
    successors.forEach(DeviceBlock::close);
    Iterator<Tuple2<Integer, DeviceBlock>> counted =
        Stream.iterate(0, none -> received.hasNext(), none -> 0)
            .map(none -> received.next())
            .peek(pair -> taken[0]++)
            .iterator();
    assertThatThrownBy(() -> blocks.consume(0, counted)).isInstanceOf(FetchFailedException.class);
    return taken[0];
  }

  @OnSpark(quick = Spark.V4_3)
  void aTaskThatFailsOrForgetsItsBlocksLeavesNothing(Spark spark) {
    Application application = onDevice(spark);
    Blocks blocks = Blocks.mebibytes(Source.POOL, 256);

    assertThat(
            application.run(driver -> List.copyOf(blocks.written(driver).keys().take(1))).value())
        .containsExactly(0);
    assertThatThrownBy(
            () ->
                application.run(
                    driver ->
                        shuffleOne(
                            driver,
                            () -> {
                              DeviceBlock.allocate(1 << 20);
                              return DeviceBlock.wrap(4096, 100);
                            })))
        .hasMessageContaining("0x1000, is not memory of");
    assertThatThrownBy(
            () ->
                application.run(
                    driver ->
                        shuffleOne(
                            driver,
                            () -> {
                              DeviceBlock closed = DeviceBlock.allocate(100);
                              closed.close();
                              return closed;
                            })))
        .hasMessageContaining("was closed");

    application.assertDropLeavesNothing();
  }

  private static long shuffleOne(Driver driver, Driver.Task<DeviceBlock> block) {
    return DeviceShuffle.of(
            driver
                .context()
                .parallelize(List.of(0), 1)
                .mapToPair(key -> new Tuple2<>(key, block.call())),
            1)
        .count();
  }

  @OnSpark(quick = Spark.V4_3)
  void manyOpenReadersReadAheadNoMoreThanOneWould(Spark spark) {
    Blocks blocks = Blocks.mebibytes(Source.POOL, 128).intoOwnMemory();

    Run<Map<String, Long>> run =
        onDevice(spark)
            .run(
                driver -> {
                  var shuffled = blocks.written(driver);
                  Partition first = shuffled.partitions().get(0);
                  return driver.onEachExecutor(() -> openManyReaders(blocks, shuffled, first));
                });

    // One reader's budget, and the batch that passed it.
    assertThat(run.value().values()).allMatch(taken -> taken <= (48 + 24) << 20);
  }

  /** Returns the GPU memory that they took after one block each. The last then reads on. */
  private static long openManyReaders(
      Blocks blocks, JavaPairRDD<Integer, DeviceBlock> shuffled, Partition partition) {
    long before = Blocks.OWN_BYTES.get();
    for (int reader = 0; reader < 20; reader++) {
      shuffled.iterator(partition, TaskContext.get()).next()._2().close();
    }
    long taken = Blocks.OWN_BYTES.get() - before;
    assertThat(blocks.consume(0, shuffled.iterator(partition, TaskContext.get())))
        .isEqualTo(blocks.count() / 2);
    return taken;
  }

  @OnSpark(quick = Spark.V4_3)
  void lostOutputIsWrittenAgain(Spark spark) {
    Application application = onDevice(spark);
    Blocks blocks = Blocks.of(Source.POOL, 1 << 20);

    Run<Long> run =
        application.run(
            driver -> {
              var shuffled = blocks.written(driver);
              int shuffleId = driver.runMaps(shuffled);
              driver.onEachExecutor(
                  () -> SparkEnv.get().shuffleManager().unregisterShuffle(shuffleId));
              return shuffled
                  .mapPartitionsWithIndex(
                      (reducer, pairs) -> List.of(blocks.consume(reducer, pairs)).iterator(), false)
                  .reduce(Long::sum);
            });

    assertThat(run.value()).isEqualTo(blocks.count());
    assertThat(run.tasks().fetchFailures()).isNotEmpty();
  }
}
