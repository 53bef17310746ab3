package dev.faro.it.harness;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.memory.MemoryException;
import dev.faro.memory.RawMemory;
import dev.faro.shuffle.device.DeviceAllocator;
import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.device.DeviceShuffle;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import scala.Tuple2;

/**
 * A shuffle of device blocks whose every word depends on the seed and the block. Each of two maps
 * gives each of two reducers one block of each length, and each executor reads them all.
 */
public record Blocks(long seed, List<Long> lengths, Source source, boolean ownAllocator)
    implements Serializable {
  private static final int MAPS = 2;
  private static final int REDUCERS = 2;
  private static final int CHUNK_BYTES = 1 << 20;
  private static final long PER_THREAD_STREAM = 2;

  /** Where a map's blocks lie. */
  public enum Source {
    /** Each in memory of the task's own. */
    OWN,
    /** Each in memory from Faro. */
    POOL,
    /** All in one allocation from Faro, back to back. */
    SLICES
  }

  public static Blocks of(Source source, long... lengths) {
    return new Blocks(0, LongStream.of(lengths).boxed().toList(), source, false);
  }

  /** So many MiB in all, in blocks of 4 MiB. */
  public static Blocks mebibytes(Source source, int total) {
    return new Blocks(0, Collections.nCopies(total / 4 / MAPS / REDUCERS, 4L << 20), source, false);
  }

  public Blocks seeded(long other) {
    return new Blocks(other, lengths, source, ownAllocator);
  }

  public Blocks intoOwnMemory() {
    return new Blocks(seed, lengths, source, true);
  }

  public long bytes() {
    return MAPS * REDUCERS * lengths.stream().mapToLong(Long::longValue).sum();
  }

  public long count() {
    return (long) MAPS * REDUCERS * lengths.size();
  }

  /** Shuffles, and has each executor check every byte. */
  public Run<?> check(Application application) {
    return application.run(driver -> checkOnEachExecutor(driver, written(driver)));
  }

  /** Runs the maps, one on each executor. */
  public JavaPairRDD<Integer, DeviceBlock> written(Driver driver) throws Exception {
    return written(driver, ownAllocator ? Blocks::own : null);
  }

  /** The same, for blocks that arrive in this allocator's memory, or in Faro's if it is null. */
  public JavaPairRDD<Integer, DeviceBlock> written(Driver driver, DeviceAllocator allocator)
      throws Exception {
    JavaPairRDD<Integer, DeviceBlock> pairs = driver.together(MAPS).flatMapToPair(this::produce);
    JavaPairRDD<Integer, DeviceBlock> shuffled =
        allocator == null
            ? DeviceShuffle.of(pairs, REDUCERS)
            : DeviceShuffle.of(pairs, REDUCERS, allocator);
    driver.runMaps(shuffled);
    return shuffled;
  }

  public Void checkOnEachExecutor(Driver driver, JavaPairRDD<Integer, DeviceBlock> shuffled) {
    List<Partition> partitions = new ArrayList<>(shuffled.partitions());
    Map<String, Long> counts =
        driver.onEachExecutor(
            () -> {
              long count = 0;
              for (Partition partition : partitions) {
                count +=
                    consume(partition.index(), shuffled.iterator(partition, TaskContext.get()));
              }
              return count;
            });
    assertThat(counts.values()).containsOnly(count());
    return null;
  }

  private Iterator<Tuple2<Integer, DeviceBlock>> produce(int map) throws MemoryException {
    DeviceBlock whole = DeviceBlock.allocate(source == Source.SLICES ? bytes() / MAPS : 0);
    long[] offset = {0};
    int count = REDUCERS * lengths.size();
    return IntStream.range(0, count)
        .mapToObj(
            index -> {
              long length = lengths.get(index % lengths.size());
              DeviceBlock block =
                  switch (source) {
                    case OWN -> length == 0 ? DeviceBlock.wrap(0, 0) : own(length);
                    case POOL -> DeviceBlock.allocate(length);
                    case SLICES -> whole.slice(offset[0], length).writtenOn(PER_THREAD_STREAM);
                  };
              offset[0] += length;
              if (index == count - 1) {
                whole.close();
              }
              int id = map * count + index;
              transfer(block, id, true);
              return new Tuple2<>(
                  index / lengths.size(),
                  block.withMetadata(ByteBuffer.allocate(4).putInt(id).array()));
            })
        .iterator();
  }

  /** Checks one reducer's blocks, and returns their number. */
  public long consume(int reducer, Iterator<Tuple2<Integer, DeviceBlock>> blocks) {
    Map<Integer, Integer> lastOfMap = new HashMap<>();
    long count = 0;
    for (; blocks.hasNext(); count++) {
      Tuple2<Integer, DeviceBlock> pair = blocks.next();
      try (DeviceBlock block = pair._2()) {
        int id = ByteBuffer.wrap(block.metadata()).getInt();
        assertThat(pair._1()).isEqualTo(reducer).isEqualTo(id / lengths.size() % REDUCERS);
        assertThat(block.length()).isEqualTo(lengths.get(id % lengths.size()));
        assertThat(block.address() % 64).isZero();
        assertThat(block.owner().isPresent()).isEqualTo(ownAllocator && block.length() > 0);
        Integer last = lastOfMap.put(id / lengths.size(), id);
        assertThat(id % lengths.size())
            .as("order")
            .isEqualTo(last == null ? 0 : last % lengths.size() + 1);
        transfer(block, id, false);
      }
    }
    return count;
  }

  /** Allocates a block in memory that is not Faro's. */
  public static DeviceBlock own(long length) {
    try {
      long address = TestGpu.get().allocateDevice(length);
      return DeviceBlock.wrap(address, length, () -> TestGpu.get().free(address));
    } catch (MemoryException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes the block's words, or checks them. */
  private void transfer(DeviceBlock block, int id, boolean write) {
    try {
      long host = RawMemory.allocate(2 * CHUNK_BYTES);
      ByteBuffer words = RawMemory.view(host, CHUNK_BYTES);
      for (long done = 0; done < block.length(); done += CHUNK_BYTES) {
        int step = (int) Math.min(CHUNK_BYTES, block.length() - done);
        long first = Digest.scramble(seed << 32 | id) + done;
        for (int at = 0; at < step; at += Long.BYTES) {
          words.putLong(at, (first + at) * 0x9e3779b97f4a7c15L);
        }
        if (write) {
          TestGpu.get().copy(host, block.address() + done, step);
        } else {
          TestGpu.get().copy(block.address() + done, host + CHUNK_BYTES, step);
          assertThat(RawMemory.view(host, step).mismatch(RawMemory.view(host + CHUNK_BYTES, step)))
              .as("first wrong byte of block %d after %d", id, done)
              .isNegative();
        }
      }
      RawMemory.free(host);
    } catch (MemoryException e) {
      throw new UncheckedIOException(e);
    }
  }
}
