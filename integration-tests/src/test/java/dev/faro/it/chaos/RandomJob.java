package dev.faro.it.chaos;

import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Pairs;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import scala.Tuple2;

/** A job drawn from a seed, whose reducers pause on their first record until a file goes away. */
record RandomJob(Kind kind, int maps, int reducers, int records, int valueBytes, long salt)
    implements Serializable {
  enum Kind {
    KRYO,
    JAVA,
    COMBINED,
    SORTED,
    SQL
  }

  static RandomJob draw(Random random) {
    int valueBytes = 1 << random.nextInt(7, 20);
    int records = (random.nextInt(4, 24) << 20) / valueBytes;
    return new RandomJob(
        Kind.values()[random.nextInt(Kind.values().length)],
        random.nextInt(2, 7),
        random.nextInt(2, 9),
        records,
        valueBytes,
        random.nextLong());
  }

  /** Starts the job. With a gate, the first reducer to have a record says so, and all then wait. */
  JavaFutureAction<List<Digest>> start(Driver driver, Gate gate) {
    return shuffled(driver)
        .mapPartitions(
            hashes -> {
              if (gate != null && hashes.hasNext()) {
                gate.pass();
              }
              return List.of(Digest.of(hashes, hash -> hash)).iterator();
            })
        .collectAsync();
  }

  private JavaRDD<Long> shuffled(Driver driver) {
    if (kind == Kind.SQL) {
      String value = "repeat(sha2(string(id + %d), 256), %d)".formatted(salt >> 8, valueBytes / 64);
      Dataset<Row> rows = driver.session().range(0, records, 1, maps).selectExpr("id", value);
      return rows.repartition(reducers, rows.col("id"))
          .queryExecution()
          .toRdd()
          .toJavaRDD()
          .map(row -> (long) row.hashCode());
    }
    JavaPairRDD<Integer, byte[]> pairs =
        driver
            .context()
            .parallelize(IntStream.range(0, maps).boxed().toList(), maps)
            .flatMap(
                map -> IntStream.iterate(map, key -> key < records, key -> key + maps).iterator())
            .mapToPair(
                key ->
                    new Tuple2<>(
                        kind == Kind.COMBINED ? key / 8 : key,
                        Pairs.randomBytes((int) salt + key, valueBytes)));
    HashPartitioner partitioner = new HashPartitioner(reducers);
    JavaPairRDD<Integer, byte[]> result =
        switch (kind) {
          case COMBINED -> pairs.reduceByKey(partitioner, RandomJob::xor);
          case SORTED -> pairs.repartitionAndSortWithinPartitions(partitioner);
          default -> pairs.partitionBy(partitioner);
        };
    if (kind == Kind.KRYO) {
      ((ShuffledRDD<?, ?, ?>) result.rdd())
          .setSerializer(new KryoSerializer(driver.context().getConf()));
    }
    return result.map(pair -> (long) pair._1() << 32 ^ Arrays.hashCode(pair._2()));
  }

  private static byte[] xor(byte[] sum, byte[] other) {
    for (int i = 0; i < sum.length; i++) {
      sum[i] ^= other[i];
    }
    return sum;
  }
}
