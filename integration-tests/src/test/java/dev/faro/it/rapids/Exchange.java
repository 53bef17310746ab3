package dev.faro.it.rapids;

import static org.assertj.core.api.Assertions.assertThat;

import dev.faro.it.harness.Application;
import dev.faro.it.harness.Digest;
import dev.faro.it.harness.Driver;
import dev.faro.it.harness.Run;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.Serializable;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.SerializationStream;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Tuple2;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * A shuffle of (partition, batch) pairs as RAPIDS' exchange makes it: partitions start over with
 * each input batch, and a batch is closed as soon as the writer asks for the next.
 *
 * @param classPath where RAPIDS is, since the driver has only Spark and Faro
 */
record Exchange(boolean kudo, List<String> classPath) implements Serializable {
  private static final int MAPS = 4;
  private static final int REDUCERS = 5;

  /** The rows that each input batch has for a reducer. The largest spans several frames. */
  private static final List<Integer> ROWS = List.of(1, 40_000, 7, 300);

  /** This input batch has no columns, as under {@code count(*)}, and still carries its rows. */
  private static final int WITHOUT_COLUMNS = 2;

  private static final int SLICE_START = 3;

  /** What one reducer got: how many rows, and a digest of its tables. */
  private record Share(long rows, Digest tables) implements Serializable {}

  private record Shares(List<Share> shuffled, List<Share> unshuffled) implements Serializable {}

  void check(Application application) {
    Run<Shares> run = application.run(this::run);

    long rows = MAPS * ROWS.stream().mapToLong(each -> each).sum();
    assertThat(run.value().shuffled)
        .hasSize(REDUCERS)
        .allMatch(share -> share.rows == rows)
        .isEqualTo(run.value().unshuffled);
    run.assertOnFaro();
    run.counters().assertOnlyGets();
    run.assertReadWhatWasWritten();
    application.assertDropLeavesNothing();
  }

  private Shares run(Driver driver) throws Exception {
    driver.onEachExecutor(
        () -> {
          Rapids.onClassPath().startHostStore();
          return true;
        });
    JavaPairRDD<Integer, ColumnarBatch> shuffled =
        driver
            .context()
            .parallelize(range(MAPS), MAPS)
            .flatMapToPair(Batches::new)
            .partitionBy(new HashPartitioner(REDUCERS));
    List<URL> urls = new ArrayList<>();
    for (String entry : classPath) {
      urls.add(new File(entry).toURI().toURL());
    }
    try (var loader = new URLClassLoader(urls.toArray(URL[]::new), getClass().getClassLoader())) {
      ((ShuffledRDD<?, ?, ?>) shuffled.rdd()).setSerializer(new Rapids(loader).serializer(kudo));
      return new Shares(
          List.copyOf(shuffled.values().mapPartitions(b -> List.of(share(b)).iterator()).collect()),
          List.copyOf(driver.context().parallelize(range(REDUCERS)).map(this::direct).collect()));
    }
  }

  /** The known answer: the same batches through the same serializer, and through no shuffle. */
  private Share direct(int reducer) throws Exception {
    SerializerInstance serializer = Rapids.onClassPath().serializer(kudo).newInstance();
    ClassTag<Object> any = ClassTag$.MODULE$.AnyRef();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (SerializationStream out = serializer.serializeStream(bytes)) {
      for (int map = 0; map < MAPS; map++) {
        for (int input = 0; input < ROWS.size(); input++) {
          try (ColumnarBatch batch = batch(map, input, reducer)) {
            out.writeKey(reducer, any).writeValue(batch, any);
          }
        }
      }
    }
    var pairs =
        serializer
            .deserializeStream(new ByteArrayInputStream(bytes.toByteArray()))
            .asKeyValueIterator();
    List<ColumnarBatch> batches = new ArrayList<>();
    while (pairs.hasNext()) {
      batches.add((ColumnarBatch) pairs.next()._2());
    }
    return share(batches.iterator());
  }

  private static Share share(Iterator<ColumnarBatch> batches) throws Exception {
    List<Rapids.Received> tables = new ArrayList<>();
    while (batches.hasNext()) {
      tables.add(Rapids.onClassPath().receive(batches.next()));
    }
    return new Share(
        tables.stream().mapToLong(Rapids.Received::rows).sum(),
        Digest.of(tables.iterator(), table -> (long) table.rows() << 32 | table.checksum()));
  }

  private static ColumnarBatch batch(int map, int input, int reducer)
      throws ReflectiveOperationException {
    int rows = ROWS.get(input);
    if (input == WITHOUT_COLUMNS) {
      return new ColumnarBatch(new ColumnVector[0], rows);
    }
    long first = ((map * 10L + input) * 10 + reducer) * 1_000_000;
    long[] numbers = LongStream.range(first, first + SLICE_START + rows).toArray();
    String[] texts =
        LongStream.of(numbers).mapToObj(n -> n % 7 == 0 ? null : "row " + n).toArray(String[]::new);
    return Rapids.onClassPath().slice(numbers, texts, SLICE_START, SLICE_START + rows);
  }

  private static List<Integer> range(int end) {
    return IntStream.range(0, end).boxed().toList();
  }

  /** One map's output. A writer that kept a batch past {@code hasNext} would find it closed. */
  private static final class Batches implements Iterator<Tuple2<Integer, ColumnarBatch>> {
    private final int map;
    private int made;
    private ColumnarBatch last;

    Batches(int map) {
      this.map = map;
    }

    @Override
    public boolean hasNext() {
      if (last != null) {
        last.close();
        last = null;
      }
      return made < ROWS.size() * REDUCERS;
    }

    @Override
    public Tuple2<Integer, ColumnarBatch> next() {
      int reducer = made % REDUCERS;
      try {
        last = batch(map, made++ / REDUCERS, reducer);
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("RAPIDS has changed", e);
      }
      return new Tuple2<>(reducer, last);
    }
  }
}
