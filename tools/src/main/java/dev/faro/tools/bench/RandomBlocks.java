package dev.faro.tools.bench;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * An RDD shuffle whose blocks all have the same size. Unlike the values of {@link BytePairs}, no
 * two values overlap, so not even a codec with a long window can shrink a block.
 *
 * @param valueBytes a multiple of 8
 */
record RandomBlocks(String name, int maps, int reducers, int valuesPerBlock, int valueBytes)
    implements Workload {
  @Override
  public long records() {
    return (long) maps * reducers * valuesPerBlock;
  }

  @Override
  public long bytes() {
    return records() * valueBytes;
  }

  @Override
  public Map<String, String> settings() {
    return BytePairs.KRYO;
  }

  @Override
  public String run(SparkSession spark) {
    return sum(shuffleAndHash(mapIndexes(spark)));
  }

  @Override
  public String expected(SparkSession spark) {
    return sum(
        pairs(mapIndexes(spark)).map(pair -> BytePairs.hash(pair, (int) (pair._1() % reducers))));
  }

  /** Returns the job's input, in which each map's partition holds that map's index. */
  JavaRDD<Integer> mapIndexes(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext())
        .parallelize(IntStream.range(0, maps).boxed().toList(), maps);
  }

  /** Returns a checksum of each record as its reducer reads it. */
  JavaRDD<Long> shuffleAndHash(JavaRDD<Integer> mapIndexes) {
    return BytePairs.withKryo(pairs(mapIndexes).partitionBy(new HashPartitioner(reducers)))
        .map(pair -> BytePairs.hash(pair, TaskContext.getPartitionId()));
  }

  static String sum(JavaRDD<Long> hashes) {
    return Long.toString(hashes.reduce(Long::sum));
  }

  /** Gives each map consecutive keys, which the partitioner deals out evenly. */
  private JavaPairRDD<Long, byte[]> pairs(JavaRDD<Integer> mapIndexes) {
    long perMap = (long) reducers * valuesPerBlock;
    return mapIndexes
        .flatMap(map -> LongStream.range(map * perMap, (map + 1) * perMap).iterator())
        .mapToPair(key -> new Tuple2<>(key, value(key)));
  }

  /** Fills a value eight bytes at a time, which is several times as fast as {@code nextBytes}. */
  private byte[] value(long key) {
    SplittableRandom random = new SplittableRandom(key);
    byte[] value = new byte[valueBytes];
    LongBuffer words = ByteBuffer.wrap(value).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
    while (words.hasRemaining()) {
      words.put(random.nextLong());
    }
    return value;
  }
}
