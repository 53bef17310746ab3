package dev.faro.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Blocks;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Machine;
import dev.faro.it.harness.OnSpark;
import dev.faro.it.harness.Run;
import dev.faro.it.harness.Setup;
import dev.faro.it.harness.Spark;
import dev.faro.it.harness.TestGpu;
import dev.faro.memory.MemoryException;
import dev.faro.memory.RawMemory;
import dev.faro.memory.Scratch;
import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.device.DeviceBlockSerializer;
import dev.faro.shuffle.rapids.PoolCopy;
import dev.faro.shuffle.records.AssembledBlocks;
import java.io.UncheckedIOException;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleWriteProcessor;
import scala.Option;
import scala.Product2;
import scala.Tuple2;
import scala.reflect.ClassTag$;

/**
 * Faro's half of a RAPIDS exchange, which runs without RAPIDS: a buffer of blocks aligned to four
 * bytes is copied into the pool, and the dependency turns the blocks that arrive into records.
 */
class AssembledBlocksIT {
  private static final int MAPS = 2;
  private static final int BLOCKS = 24;

  private static Application application(Spark spark) {
    Machine.assumeUcx();
    Setup setup = Setup.cluster("assembled").required().faro("device.size", "64m");
    return spark.with(TestGpu.in(setup).faro("host.size", "32m"));
  }

  @OnSpark(quick = Spark.V4_3)
  void neighboursShareAGetAndNothingIsStaged(Spark spark) {
    Application application = application(spark);

    Run<?> run = application.run(driver -> shuffle(driver, 1001));

    run.assertFetchedByGet();
    run.assertCounter("serve.bytes.staged").isZero();
    run.assertCounter("read.gets")
        .as("for descriptors and for blocks, on each executor")
        .isEqualTo(4);
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V4_3)
  void aBufferLargerThanThePoolGoesOnToHostMemoryAndDisk(Spark spark) {
    Application application = application(spark);

    Run<?> run = application.run(driver -> shuffle(driver, 1_500_001));

    for (String tier : List.of("device", "host", "disk")) {
      run.assertCounter("write.bytes." + tier).isGreaterThan(32 << 20);
    }
    application.assertDropLeavesNothing();
  }

  @OnSpark(quick = Spark.V4_3)
  void theSortShufflesBlocksAreAssembledToo(Spark spark) {
    Run<?> run =
        application(spark)
            .run(
                driver -> {
                  driver.context().setLocalProperty("spark.shuffle.faro.enabled", "false");
                  try {
                    return shuffle(driver, 1001);
                  } finally {
                    driver.context().setLocalProperty("spark.shuffle.faro.enabled", null);
                  }
                });

    run.assertOnSortShuffle();
  }

  /** Each map writes the numbers from 0 on, in blocks of so many, and each executor reads all. */
  private static Void shuffle(Driver driver, int numbersPerBlock) throws Exception {
    RDD<Product2<Object, Object>> blocks =
        driver.together(MAPS).flatMap(map -> write(numbersPerBlock)).rdd();
    Sums dependency = new Sums(blocks);
    driver.context().sc().submitMapStage(dependency).get();
    ShuffleHandle handle = dependency.shuffleHandle();

    Map<String, List<Long>> sums = driver.onEachExecutor(() -> read(handle));

    long numbers = (long) BLOCKS * numbersPerBlock;
    for (List<Long> each : sums.values()) {
      assertThat(each).hasSize(MAPS * BLOCKS);
      assertThat(each.stream().mapToLong(Long::longValue).sum())
          .isEqualTo(MAPS * numbers * (numbers - 1) / 2);
    }
    return null;
  }

  private static Iterator<Product2<Object, Object>> write(int numbersPerBlock)
      throws MemoryException {
    int bytes = BLOCKS * numbersPerBlock * Integer.BYTES;
    try (DeviceBlock buffer = Blocks.own(bytes);
        Scratch host = new Scratch(bytes)) {
      IntBuffer numbers = RawMemory.view(host.address(), bytes).asIntBuffer();
      IntStream.range(0, numbers.capacity()).forEach(numbers::put);
      TestGpu.get().copy(host.address(), buffer.address(), bytes);
      long[] offsets = LongStream.rangeClosed(0, BLOCKS).map(i -> i * (bytes / BLOCKS)).toArray();
      return PoolCopy.of(buffer, offsets).blocks().stream()
          .<Product2<Object, Object>>map(block -> new Tuple2<>(0, block))
          .iterator();
    }
  }

  private static List<Long> read(ShuffleHandle handle) {
    TaskContext task = TaskContext.get();
    var metrics = task.taskMetrics().createTempShuffleReadMetrics();
    var records = SparkEnv.get().shuffleManager().getReader(handle, 0, 1, task, metrics).read();
    List<Long> sums = new ArrayList<>();
    while (records.hasNext()) {
      sums.add((Long) records.next()._2());
    }
    return sums;
  }

  /** Its readers get the sum of each block's numbers. */
  private static final class Sums extends ShuffleDependency<Object, Object, Object>
      implements AssembledBlocks {
    private static final long serialVersionUID = 1;

    Sums(RDD<Product2<Object, Object>> blocks) {
      super(
          blocks,
          new HashPartitioner(1),
          new DeviceBlockSerializer(),
          Option.empty(),
          Option.empty(),
          /* mapSideCombine= */ false,
          new ShuffleWriteProcessor(),
          ClassTag$.MODULE$.AnyRef(),
          ClassTag$.MODULE$.AnyRef(),
          ClassTag$.MODULE$.AnyRef());
    }

    @Override
    public int alignmentBytes() {
      return Integer.BYTES;
    }

    @Override
    public scala.collection.Iterator<Product2<Object, Object>> assemble(
        scala.collection.Iterator<Product2<Object, Object>> blocks, long budget, TaskContext task) {
      return blocks.map(pair -> new Tuple2<>(pair._1(), sum((DeviceBlock) pair._2())));
    }

    private static long sum(DeviceBlock block) {
      int bytes = (int) block.length();
      try (block;
          Scratch host = new Scratch(bytes)) {
        TestGpu.get().copy(block.address(), host.address(), bytes);
        IntBuffer numbers = RawMemory.view(host.address(), bytes).asIntBuffer();
        return IntStream.range(0, numbers.capacity()).mapToLong(numbers::get).sum();
      } catch (MemoryException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
