package dev.faro.tools.bench;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.zip.CRC32C;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/**
 * An RDD shuffle of byte arrays under random 64-bit keys.
 *
 * @param alphabet how many values a byte takes, a power of two; 256 does not compress
 */
record BytePairs(String name, Shape shape, int width, long records, int valueBytes, int alphabet)
    implements Workload {
  /** As the jobs that shuffle by Kryo usually say it, so that their event logs show it. */
  static final Map<String, String> KRYO =
      Map.of("spark.serializer", KryoSerializer.class.getName());

  /** What the reducers do. */
  enum Shape {
    /** Reducers read the values, which are serialized by Kryo. */
    READ,
    /** Reducers group by key, with Java serialization, as Spark's GroupByTest does. */
    GROUP,
    /** Each reducer sorts a range of keys, with Kryo, as in TeraSort. */
    SORT
  }

  @Override
  public long bytes() {
    return records * valueBytes;
  }

  @Override
  public Map<String, String> settings() {
    return shape == Shape.GROUP ? Map.of() : KRYO;
  }

  @Override
  public String run(SparkSession spark) {
    return read(shuffle(spark));
  }

  JavaPairRDD<Long, byte[]> shuffle(SparkSession spark) {
    JavaPairRDD<Long, byte[]> pairs = pairs(spark);
    Partitioner ranges = new Ranges(width);
    return switch (shape) {
      case READ -> withKryo(pairs.partitionBy(ranges));
      case GROUP -> pairs.groupByKey(ranges).flatMapValues(Iterable::iterator);
      case SORT -> withKryo(pairs.repartitionAndSortWithinPartitions(ranges));
    };
  }

  String read(JavaPairRDD<Long, byte[]> shuffled) {
    return Long.toString(
        shuffled
            .mapPartitionsWithIndex((reducer, some) -> digest(some, reducer), false)
            .reduce(Long::sum));
  }

  @Override
  public String expected(SparkSession spark) {
    Ranges ranges = new Ranges(width);
    return Long.toString(
        pairs(spark).map(pair -> hash(pair, ranges.getPartition(pair._1()))).reduce(Long::sum));
  }

  static JavaPairRDD<Long, byte[]> withKryo(JavaPairRDD<Long, byte[]> shuffled) {
    ((ShuffledRDD<?, ?, ?>) shuffled.rdd())
        .setSerializer(new KryoSerializer(shuffled.context().getConf()));
    return shuffled;
  }

  private JavaPairRDD<Long, byte[]> pairs(SparkSession spark) {
    return JavaSparkContext.fromSparkContext(spark.sparkContext())
        .parallelize(IntStream.range(0, width).boxed().toList(), width)
        .flatMapToPair(this::generate);
  }

  /**
   * Generates one map's records. Values are cut from one random array, since generating each would
   * take longer than shuffling it.
   */
  private Iterator<Tuple2<Long, byte[]>> generate(int map) {
    SplittableRandom random = new SplittableRandom(map);
    int slack = 1 << 20;
    byte[] source = new byte[valueBytes + slack];
    random.nextBytes(source);
    for (int i = 0; alphabet < 256 && i < source.length; i++) {
      source[i] &= (byte) (alphabet - 1);
    }
    return LongStream.iterate(map, index -> index < records, index -> index + width)
        .mapToObj(
            index -> {
              int from = random.nextInt(slack);
              return new Tuple2<>(
                  random.nextLong() >>> 1, Arrays.copyOfRange(source, from, from + valueBytes));
            })
        .iterator();
  }

  private Iterator<Long> digest(Iterator<Tuple2<Long, byte[]>> pairs, int reducer) {
    long sum = 0;
    for (long last = 0; pairs.hasNext(); ) {
      Tuple2<Long, byte[]> pair = pairs.next();
      sum += hash(pair, reducer) + (shape == Shape.SORT && pair._1() < last ? 1 : 0);
      last = pair._1();
    }
    return List.of(sum).iterator();
  }

  /** Returns a checksum of a record and of the reducer that read it. */
  static long hash(Tuple2<Long, byte[]> pair, int reducer) {
    CRC32C crc = new CRC32C();
    crc.update(pair._2());
    return (pair._1() + reducer) * (2 * crc.getValue() + 1);
  }

  /** Partitions into equal ranges of the keys, which are uniform and not negative. */
  private static final class Ranges extends Partitioner {
    private static final long serialVersionUID = 1;

    private final int count;

    Ranges(int count) {
      this.count = count;
    }

    @Override
    public int numPartitions() {
      return count;
    }

    @Override
    public int getPartition(Object key) {
      return (int) Math.multiplyHigh((Long) key, 2L * count);
    }
  }
}
