package dev.faro.tools.bench;

import dev.faro.shuffle.device.DeviceBlock;
import dev.faro.shuffle.device.DeviceShuffle;
import dev.faro.tools.gpu.Kernels;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * A shuffle of device blocks of one size, a power of two. A kernel writes each map's output in
 * chunks that are sliced up by partition, and another checks every word that arrives.
 */
record DeviceBlocks(String name, int blockBytes, int maps) implements Workload {
  private static final int PARTITIONS = 16;
  private static final int CHUNK_BYTES = 256 << 20;
  private static final int CHUNKS_PER_MAP = 4;

  /** The bytes that a reducer checks with one kernel launch. */
  private static final int CHECK_BYTES = 32 << 20;

  /** The blocks that reducers read, the sum of their first indexes, and the wrong words found. */
  private record Totals(long blocks, long firstWords, long wrong) implements Serializable {
    Totals plus(Totals other) {
      return new Totals(blocks + other.blocks, firstWords + other.firstWords, wrong + other.wrong);
    }
  }

  @Override
  public long bytes() {
    return (long) maps * CHUNKS_PER_MAP * CHUNK_BYTES;
  }

  @Override
  public long records() {
    return bytes() / blockBytes;
  }

  @Override
  public String expected(SparkSession spark) throws IOException {
    Kernels.compile("pattern.cu");
    return new Totals(records(), records() * (records() - 1) / 2 * (blockBytes / Long.BYTES), 0)
        .toString();
  }

  @Override
  public String run(SparkSession spark) throws IOException {
    Kernels kernels = Kernels.compile("pattern.cu");
    JavaPairRDD<Integer, DeviceBlock> blocks =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(IntStream.range(0, maps * CHUNKS_PER_MAP).boxed().toList(), maps)
            .flatMapToPair(chunk -> produce(kernels, chunk));
    return DeviceShuffle.of(blocks, PARTITIONS)
        .mapPartitions(received -> List.of(check(kernels, received)).iterator())
        .reduce(Totals::plus)
        .toString();
  }

  private Iterator<Tuple2<Integer, DeviceBlock>> produce(Kernels kernels, long chunk) {
    long firstWord = chunk * (CHUNK_BYTES / Long.BYTES);
    try (DeviceBlock output = DeviceBlock.allocate(CHUNK_BYTES)) {
      kernels.launch(
          "fill", CHUNK_BYTES / Long.BYTES, output.address(), CHUNK_BYTES / Long.BYTES, firstWord);
      output.writtenOn(Kernels.STREAM);
      List<Tuple2<Integer, DeviceBlock>> blocks = new ArrayList<>();
      for (int offset = 0; offset < CHUNK_BYTES; offset += blockBytes) {
        byte[] place =
            ByteBuffer.allocate(Long.BYTES).putLong(firstWord + offset / Long.BYTES).array();
        blocks.add(
            new Tuple2<>(
                offset / (CHUNK_BYTES / PARTITIONS),
                output.slice(offset, blockBytes).withMetadata(place)));
      }
      return blocks.iterator();
    }
  }

  private Totals check(Kernels kernels, Iterator<Tuple2<Integer, DeviceBlock>> received) {
    int most = CHECK_BYTES / blockBytes;
    int shift = Integer.numberOfTrailingZeros(blockBytes / Long.BYTES);
    long[] table = new long[2 * most];
    Totals totals = new Totals(0, 0, 0);
    try (DeviceBlock wrong = Kernels.upload(new long[1]);
        DeviceBlock onDevice = Kernels.upload(table)) {
      while (received.hasNext()) {
        List<DeviceBlock> held = new ArrayList<>();
        while (held.size() < most && received.hasNext()) {
          DeviceBlock block = received.next()._2();
          long firstWord = ByteBuffer.wrap(block.metadata()).getLong();
          long partition = firstWord * Long.BYTES % CHUNK_BYTES / (CHUNK_BYTES / PARTITIONS);
          if (block.length() != blockBytes || partition != TaskContext.getPartitionId()) {
            throw new IllegalStateException(
                "The block from word " + firstWord + " is of another size or partition");
          }
          table[2 * held.size()] = block.address();
          table[2 * held.size() + 1] = firstWord;
          held.add(block);
          totals = totals.plus(new Totals(1, firstWord, 0));
        }
        Kernels.upload(table, onDevice);
        kernels.launch(
            "verify",
            (long) held.size() << shift,
            onDevice.address(),
            held.size(),
            shift,
            wrong.address());
        Kernels.await();
        held.forEach(DeviceBlock::close);
      }
      return totals.plus(new Totals(0, 0, Kernels.download(wrong)[0]));
    }
  }
}
