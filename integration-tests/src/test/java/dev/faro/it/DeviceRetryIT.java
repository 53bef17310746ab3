package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Blocks.Source;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.TestGpu;
import dev.faro.shuffle.device.DeviceAllocator;
import dev.faro.shuffle.device.DeviceBlock;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.Partition;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.shuffle.FetchFailedException;
import scala.Tuple2;

/** A task that catches a failure of its device-block reader, and reads on. */
class DeviceRetryIT {
  private static final Blocks BLOCKS = Blocks.of(Source.POOL, 4096, 1 << 20, 0, 77);

  /** Throws on its second and on its fifth call, as an allocator under memory pressure would. */
  private static final class FailingAllocator implements DeviceAllocator {
    private static final long serialVersionUID = 1;
    private final AtomicInteger calls = new AtomicInteger();

    @Override
    public DeviceBlock allocate(long length) {
      int call = calls.incrementAndGet();
      if (call == 2 || call == 5) {
        throw new OutOfGpuMemory();
      }
      return Blocks.own(length);
    }
  }

  private static final class OutOfGpuMemory extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  @OnSpark(quick = Spark.V4_3)
  void everyBlockArrivesAfterFailedAllocations(Spark spark) {
    Application application = DeviceBlockIT.onDevice(spark);

    application.run(DeviceRetryIT::readWithRetries).assertFetchedByGet();

    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V4_3)
  void everyBlockArrivesAfterFailedAllocationsUnderTheSortShuffle(Spark spark) {
    Setup sort = TestGpu.in(Setup.cluster("blocks-sort")).set("spark.shuffle.manager", "sort");

    spark.with(sort).call(DeviceRetryIT::readWithRetries);
  }

  private static Void readWithRetries(Driver driver) throws Exception {
    JavaPairRDD<Integer, DeviceBlock> shuffled = BLOCKS.written(driver, new FailingAllocator());
    Partition first = shuffled.partitions().get(0);
    Map<String, List<Long>> blocksAndFailures =
        driver.onEachExecutor(
            () -> {
              var reader = shuffled.iterator(first, TaskContext.get());
              List<Tuple2<Integer, DeviceBlock>> blocks = new ArrayList<>();
              long failures = 0;
              for (boolean more = true; more; ) {
                try {
                  more = reader.hasNext() && blocks.add(reader.next());
                } catch (OutOfGpuMemory retry) {
                  failures++;
                }
              }
              return List.of(BLOCKS.intoOwnMemory().consume(0, blocks.iterator()), failures);
            });
    assertThat(blocksAndFailures.values()).containsOnly(List.of(BLOCKS.count() / 2, 2L));
    return null;
  }

  @OnSpark(quick = Spark.V4_3)
  void aFetchFailureRepeatsOnEveryLaterCall(Spark spark) {
    Application application = DeviceBlockIT.onDevice(spark);

    Run<Map<String, List<String>>> run =
        application.run(
            driver -> {
              var shuffled = Blocks.mebibytes(Source.POOL, 256).written(driver);
              int shuffleId = driver.runMaps(shuffled);
              Partition first = shuffled.partitions().get(0);
              return driver.onEachExecutor(
                  () -> {
                    var reader = shuffled.iterator(first, TaskContext.get());
                    // A fetch failure marks the task of its thread, and this task is to go on.
                    var outcomes = new FutureTask<>(() -> failAndReadOn(reader, shuffleId));
                    new Thread(outcomes).start();
                    return outcomes.get();
                  });
            });

    assertThat(run.value().values())
        .allSatisfy(calls -> assertThat(calls).containsOnly(FetchFailedException.class.getName()));
    application.assertDropLeavesNothing();
  }

  /** Returns what the first failing call threw, and what the next calls did. */
  private static List<String> failAndReadOn(
      Iterator<Tuple2<Integer, DeviceBlock>> reader, int shuffleId) {
    Throwable first =
        catchThrowable(
            () -> {
              reader.next()._2().close();
              SparkEnv.get().shuffleManager().unregisterShuffle(shuffleId);
              reader.forEachRemaining(pair -> pair._2().close());
            });
    List<String> outcomes = new ArrayList<>();
    for (Throwable failure :
        new Throwable[] {first, catchThrowable(reader::hasNext), catchThrowable(reader::next)}) {
      outcomes.add(failure == null ? "no failure" : failure.getClass().getName());
    }
    return outcomes;
  }
}
