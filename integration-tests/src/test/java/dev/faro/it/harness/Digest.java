package dev.faro.it.harness;

import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToLongFunction;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;

/** The count of some rows and a checksum that ignores their order. */
public record Digest(long rows, long checksum) implements Serializable {

  /** Runs a query. A second call on the same Dataset reads the same shuffles again. */
  public static Digest of(Dataset<?> query) {
    JavaRDD<Digest> parts =
        query
            .queryExecution()
            .toRdd()
            .toJavaRDD()
            .mapPartitions(rows -> List.of(of(rows, Object::hashCode)).iterator());
    return sum(parts.collect());
  }

  public static <T> Digest of(Iterator<T> rows, ToLongFunction<T> hash) {
    long count = 0;
    long checksum = 0;
    while (rows.hasNext()) {
      count++;
      checksum += scramble(hash.applyAsLong(rows.next()));
    }
    return new Digest(count, checksum);
  }

  public static Digest sum(List<Digest> parts) {
    return new Digest(
        parts.stream().mapToLong(Digest::rows).sum(),
        parts.stream().mapToLong(Digest::checksum).sum());
  }

  /** Mixes a hash non-linearly, so that two errors do not cancel out in a sum. */
  static long scramble(long hash) {
    return new SplittableRandom(hash).nextLong();
  }
}
